package templates

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	text "text/template"
	"time"

	"github.com/dustin/go-humanize"
)

//go:embed pages
var pageFiles embed.FS

// PageAssets holds the pages' style sheet, script and icon.
var PageAssets, _ = fs.Sub(pageFiles, "pages/assets")

// No function here returns markup, so html/template escapes every string on a page.
var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"say":      say,
		"headline": headline,
		"prose":    prose,
		"line":     line,
		"lines":    lines,

		"number":   number,
		"tokens":   humanize.Comma,
		"count":    count,
		"dollars":  dollars,
		"duration": duration,
		"ago":      humanize.Time,
		"utc":      func(t time.Time) time.Time { return t.UTC() },
		"signal":   signal,
		"flat":     flatClauses,
		"first":    form{}.first,
		"more":     func(n int, list any) int { return max(0, reflect.ValueOf(list).Len()-n) },
		"toolCall": parseCall,
		"asset":    assetPath,
	}).ParseFS(pageFiles, "pages/*.html"))
})

// Site is what every page knows of its server and its reader.
type Site struct {
	Base    string // the path under which the server is reached, with no slash at its end
	Visitor string // empty when no one is signed in
}

func renderPage(name string, data any) ([]byte, error) {
	var page bytes.Buffer
	err := pages().ExecuteTemplate(&page, name, data)
	return page.Bytes(), err
}

// PageNotice names a page that has only a message.
type PageNotice string

// The notices.
const (
	PageNotFound  PageNotice = "not found"
	PagesOff      PageNotice = "off"
	PageTrouble   PageNotice = "trouble"
	SignInFailed  PageNotice = "sign-in failed"
	SignedOutPage PageNotice = "signed out"
)

// Notice returns a page with only a message.
func (s Site) Notice(notice PageNotice) ([]byte, error) {
	return renderPage("notice", struct {
		Site
		Notice PageNotice
	}{s, notice})
}

// assetPath changes with the file, so that a browser may keep it for good.
func assetPath(name string) (string, error) {
	data, err := fs.ReadFile(PageAssets, name)
	return fmt.Sprintf("/assets/%s?v=%.6x", name, sha256.Sum256(data)), err
}

// span is a stretch of a sentence.
type span struct {
	Text string
	Code bool
}

// codeMark sets code apart in a phrase. No text from a record can hold it, as visible spells it out.
const codeMark = "\x00"

// phrases are the text templates, so that a page says what a comment says, in the same words.
var phrases = sync.OnceValue(func() *text.Template {
	return text.Must(parsed().Clone()).Funcs(text.FuncMap{
		"code":  func(name string) string { return codeMark + line(name) + codeMark },
		"prose": sentence,
		"label": func(string) string { return "" },
	})
})

// say renders one of the text templates that make a phrase.
func say(name string, data any) (spans []span, err error) {
	var phrase strings.Builder
	err = phrases().ExecuteTemplate(&phrase, name, data)
	for i, part := range strings.Split(strings.TrimSpace(phrase.String()), codeMark) {
		if i%2 == 1 {
			spans = append(spans, span{part, true})
		} else {
			spans = append(spans, codeSpans(part)...)
		}
	}
	return spans, err
}

// headline leaves out the outcome's own word, which stands beside it on a page.
func headline(v view) ([]span, error) {
	spans, err := say("headline", v)
	if _, rest, ok := strings.Cut(spans[0].Text, ": "); ok {
		spans[0].Text = rest
	}
	return spans, err
}

// prose shows someone's paragraphs, with their `code spans`.
func prose(words string) []span { return codeSpans(lines(words)) }

func codeSpans(words string) (spans []span) {
	parts := strings.Split(words, "`")
	if len(parts)%2 == 0 || strings.Contains(words, "``") {
		return []span{{Text: words}}
	}
	for i, part := range parts {
		spans = append(spans, span{part, i%2 == 1})
	}
	return spans
}

// PageNote ends a draft's comment with a link to the job's page, if there is one.
func (l Links) PageNote() string {
	if l.Page == "" {
		return ""
	}
	return "\n[The job's page](" + l.Page + ") has the drafter's conversation.\n"
}

// pageLink is a piece of code that may lead to GitHub.
type pageLink struct{ Text, URL string }

// CommitLink names a commit on a page.
func (l Links) CommitLink(id string) pageLink {
	if !commitID.MatchString(id) {
		return pageLink{Text: line(id)}
	}
	return pageLink{id[:7], l.Repository + "/commit/" + id}
}

// LineLink names a line of a file on a page, or the whole file when number is zero.
func (l Links) LineLink(commit, path string, number int) pageLink {
	link := pageLink{Text: line(path)}
	if commitID.MatchString(commit) && filepath.IsLocal(path) {
		link.URL = l.Repository + "/blob/" + commit + (&url.URL{Path: "/" + filepath.Clean(path)}).EscapedPath()
	}
	if number > 0 {
		link.Text += fmt.Sprint(":", number)
		if link.URL != "" {
			link.URL += fmt.Sprint("#L", number)
		}
	}
	return link
}
