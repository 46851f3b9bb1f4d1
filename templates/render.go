// Package templates words what the host found: comments, checks and pull
// requests for GitHub, plain text for a terminal, and messages to the writer.
//
// All of it comes from one set of files under text/, rendered in different
// forms. A template prints a string from a record only through code, prose,
// quote or output, which keep it text in each form.
package templates

import (
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"github.com/fencepost/fencepost/internal/record"
)

//go:embed text/*.tmpl
var files embed.FS

// parsed waits for its first use, as this program also starts each sandbox's stage, which words nothing.
var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(form{}.funcs()).ParseFS(files, "text/*.tmpl"))
})

// maxGitHubBytes leaves room under GitHub's 65,535 for a notice or a marker that the App appends.
const maxGitHubBytes = 60_000

// form is how a template is rendered for one kind of reader. The zero form is Markdown with nothing cut at its end.
type form struct {
	plain bool   // no Markdown
	whole bool   // no list or text is shortened
	limit int    // bytes; zero is no limit
	rest  string // a sentence on where to find what was left out
}

// github is the form for a comment, a pull request or a check. The job may be "".
func github(job string) form {
	return form{limit: maxGitHubBytes, rest: inRecord(job)}
}

func terminal(job string) form {
	return form{plain: true, rest: inRecord(job)}
}

func inRecord(job string) string {
	if job == "" {
		return ""
	}
	return codeSpan(line("fencepost record "+job)) + " shows the rest."
}

func (f form) render(name string, data any) string { return f.fit(f.execute(name, data)) }

// execute panics if the template fails, which only a mistake in this package can cause.
func (f form) execute(name string, data any) string {
	var out strings.Builder
	if err := template.Must(parsed().Clone()).Funcs(f.funcs()).ExecuteTemplate(&out, name, data); err != nil {
		panic(err)
	}
	return out.String()
}

// funcs are what every template can call.
func (f form) funcs() template.FuncMap {
	return template.FuncMap{
		"code":   f.code,
		"prose":  f.prose,
		"quote":  f.quote,
		"output": f.output,

		"first": f.first,
		"more":  f.more,

		"plain":  func() bool { return f.plain },
		"label":  f.label,
		"fold":   f.fold,
		"unfold": func() string { return f.either(foldEnd, "") },
		"again":  func() string { return f.either("remove the label and add it again", "run the command again") },

		"number":   number,
		"count":    count,
		"dollars":  dollars,
		"duration": duration,
		"signal":   signal,
		"reason":   reason,
		"flat":     flatClauses,
		"unmet":    unmetClauses,
		"job":      func(rec record.Record) view { return jobView(rec, Links{}) },
	}
}

func (f form) either(markdown, plain string) string {
	if f.plain {
		return plain
	}
	return markdown
}

// label opens a section, or a sentence that a reader should find at a glance.
func (f form) label(words string) string {
	return f.either("**"+words+":**", words+":")
}

// fold opens a section that starts closed. Its summary is HTML, so it takes only our own words.
func (f form) fold(summary string) string {
	return f.either(fmt.Sprintf("%s<summary>%s</summary>\n", foldStart, summary), summary+":")
}
