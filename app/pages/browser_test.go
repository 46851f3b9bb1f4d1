package pages_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

// hostile tries to leave text, an attribute, a title and a script; to be a link; to reorder what follows; and to widen the page.
var hostile = `javascript:alert(1)//"'></title></pre></code></script><img class=planted src=x onerror=alert(1)><script class=planted>alert(1)</script>{{.}}` +
	"\u202e\x00\x1b[2J" + strings.Repeat("W", 120)

// poisoned returns a value in which every string, at any depth, is hostile and names its own field.
func poisoned[T any]() *T {
	var fill func(v reflect.Value, name string, within []reflect.Type)
	fill = func(v reflect.Value, name string, within []reflect.Type) {
		switch v.Kind() {
		case reflect.String:
			v.SetString(hostile + "[" + name + "]")
		case reflect.Int, reflect.Int64:
			v.SetInt(1)
		case reflect.Pointer:
			if !slices.Contains(within, v.Type().Elem()) {
				v.Set(reflect.New(v.Type().Elem()))
				fill(v.Elem(), name, within)
			}
		case reflect.Slice:
			if !slices.Contains(within, v.Type().Elem()) {
				v.Set(reflect.MakeSlice(v.Type(), 1, 1))
				fill(v.Index(0), name, within)
			}
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					fill(value, v.Type().Name()+"."+field.Name, append(within, v.Type()))
				}
			}
		default:
		}
	}
	value := new(T)
	fill(reflect.ValueOf(value).Elem(), "", nil)
	return value
}

type browser struct {
	*testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	tab, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopBrowser(); cancel() })
	return browser{t, tab}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.tab, steps...); err != nil {
		b.Fatal(err)
	}
}

// follow takes a step that loads a page, and returns its status.
func (b browser) follow(step chromedp.Action[chromedp.Void]) int {
	b.Helper()
	response, err := chromedp.RunResponse(b.tab, step)
	if err != nil {
		b.Fatal(err)
	}
	return int(response.Status)
}

func (b browser) read(script string) string {
	b.Helper()
	text, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return text
}

func (b browser) want(script, want string) {
	b.Helper()
	if got := b.read(script); got != want {
		b.Errorf("%s is %q, want %q", script, got, want)
	}
}

func (b browser) signIn(address, login string) int {
	b.Helper()
	b.follow(chromedp.Navigate(address))
	return b.follow(chromedp.Click(chromedp.CSS(fmt.Sprintf(`button[value=%q]`, login))))
}

// staysText makes sure that the page shows each field, and that no hostile text has had any effect on it.
func (b browser) staysText(address string, fields ...string) {
	b.Helper()
	if status := b.follow(chromedp.Navigate(address)); status != http.StatusOK {
		b.Fatalf("%s gave %d", address, status)
	}
	b.read(`document.querySelectorAll("details").forEach(fold => fold.open = true)`)
	text := b.read(`document.body.innerText`)
	for _, field := range fields {
		if !strings.Contains(text, "W["+field+"]") {
			b.Errorf("%s does not show %s", address, field)
		}
	}
	if strings.ContainsAny(text+b.read(`document.title`), "\u202e\x1b") {
		b.Errorf("%s has characters that reorder or steer", address)
	}
	b.want(`document.querySelectorAll(".planted, [onerror]").length`, "0")
	b.want(`[...document.links].filter(link => link.protocol !== "http:")`, "")
	b.want(`[...document.links].filter(link => !link.textContent.trim())`, "")
	b.want(`document.querySelectorAll("h1").length`, "1")
	b.want(`document.documentElement.scrollWidth <= 360`, "true")
}

func TestInABrowser(t *testing.T) {
	t.Parallel()
	s, b := newSite(t, time.Hour), newBrowser(t)
	head := *poisoned[templates.JobHead]()
	head.AssentedBy, head.Judged = "", ""

	start, round, review, ending := poisoned[record.Start](), poisoned[record.Round](), poisoned[record.Review](), poisoned[record.Ending]()
	round.Verdict.Package.State, round.Verdict.Clauses[0].Kind, ending.Scripts = fence.Unmet, "run", nil
	round.Verdict.Blanking.Scripts[0].Noticed, round.Verdict.Blanking.Scripts[0].Method = true, fence.EmptiedBodies
	round.Transcript = append(round.Transcript, record.Entry{Kind: record.ModelEntry, Text: hostile + "[said]"},
		record.Entry{Kind: record.CallEntry, Text: "tool " + string(must(json.Marshal(map[string]string{hostile + "[name]": hostile + "[value]"})))})
	round.Patch = fmt.Sprintf("diff --git a/x b/x\nrename to %[1]s[path]\n@@ -1 +1 @@ %[1]s[hunk]\n-%[1]s[removed]\n+%[1]s[added]\n", hostile)
	ended := s.admit(placeOf(s.repo), head, record.Event{Start: start}, record.Event{Round: round}, record.Event{Review: review}, record.Event{Ending: ending})

	if status := b.signIn(s.url+"/jobs/"+ended, "stranger"); status != http.StatusNotFound || strings.Contains(b.read(`document.documentElement.outerHTML`), "WWW") {
		t.Errorf("a stranger got %d, or a part of the job", status)
	}
	b.follow(chromedp.Navigate(s.url + "/jobs"))
	b.want(`document.querySelector("#jobs h2").innerText`, "No jobs here")
	b.follow(chromedp.Click(chromedp.CSS(".bar button")))
	b.want(`document.querySelector("h1").innerText`, "Signed out")

	b.signIn(s.url+"/jobs", "maintainer")
	console := chromedp.Console(b.tab)
	b.do(chromedp.EmulateViewport(360, 740))
	b.staysText(s.url+"/jobs", "JobHead.Title", "JobHead.Repository", "JobHead.Labeller")
	b.staysText(s.url+"/jobs/"+ended,
		"JobHead.Title", "Statement.Body", "Amendment.Text", "Amendment.By", "Writ.Name", "Writ.Mandate", "Start.Model", "Start.Base", "Start.Revises",
		"Baseline.Excused", "Joining.Path", "Joining.By", "Change.Path", "Breach.Path", "Breach.What", "Copy.Prototype", "Failure.Test", "Failure.Unit", "Failure.Output",
		"PackageFinding.Output", "Script.Path", "Script.By", "Function.Name", "Clause.Text", "Clause.Detail", "Rerun.Reason",
		"Dispute.Why", "Dispute.Words", "Exhibit.Text", "Account.Summary", "Account.Unsettled", "Entry.Text", "said", "name", "value", "path", "hunk", "removed", "added",
		"Review.Summary", "Finding.File", "Finding.Claim", "Finding.Consequence", "Fault.Cause", "Fault.Detail",
		"Draft.Summary", "Draft.Questions", "DraftFile.Path", "DraftFile.Patch")

	background := func(scheme string) string {
		must(chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
		return b.read(`getComputedStyle(document.body).backgroundColor`)
	}
	if dark := background("dark"); dark == background("light") {
		t.Errorf("the page is %s in both modes", dark)
	}

	// A running job's page follows it, and keeps what the reader has unfolded.
	running := s.admit(placeOf(s.repo), templates.JobHead{Title: "Live"}, record.Event{Start: &record.Start{Writ: writ.BuiltIn()}})
	b.follow(chromedp.Navigate(s.url + "/jobs/" + running))
	b.do(chromedp.Click(chromedp.CSS("#start summary")))
	b.want(`document.querySelector("#standing .status").textContent`, "running")
	round.Outcome = fence.Done
	s.record(running, record.Event{Round: round}, record.Event{Ending: &record.Ending{Outcome: fence.Done, Delivery: round.Commit, Spend: record.Spend{Cost: 2.5}}})
	b.do(chromedp.WaitReady(chromedp.CSS("#standing .good")))
	b.want(`[...document.querySelectorAll("#timeline > li")].map(item => item.id + " " + item.firstChild.open)`, "start true,round-1 true")
	b.want(`document.querySelector(".meter.cost progress").position`, "0.5")
	b.want(`document.querySelector("#news").textContent.includes("four conditions hold")`, "true")
	b.want(`document.querySelectorAll(".planted, [onerror]").length`, "0")
	s.signedIn("maintainer").want(http.StatusNoContent, "/jobs/"+running, "Fencepost-Shown", b.read(`document.querySelector("main").dataset.version`))

	// The first complaint on the console must be this one: the policy stops a script that did get into a page.
	b.read(`document.body.append(Object.assign(document.createElement("script"), {textContent: "window.ran = true"}))`)
	b.want(`window.ran`, "undefined")
	for message, err := range console {
		if err != nil || !strings.Contains(message.Text, "inline script") {
			t.Errorf("the console says %v %v", message, err)
		}
		break
	}
}
