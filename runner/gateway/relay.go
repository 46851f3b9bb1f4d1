package gateway

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// relay hands a provider's answer on to the program.
type relay struct {
	http.ResponseWriter
	begun bool // some of it has been sent
}

// copy passes the answer on as it comes, and notes its usage first.
func (w *relay) copy(res *http.Response, call *admitted, seen *tally, redact func(string) string) error {
	var reported error
	pass := func(text, data string) error {
		event := gjson.Parse(data)
		call.route.observe(event, seen)
		if failure := failureIn(event); failure != "" {
			text, reported = redact(text), &rejection{body: failure}
		}
		if !w.begun {
			w.begun = true
			w.Header().Set("Content-Type", res.Header.Get("Content-Type"))
		}
		if _, err := io.WriteString(w, text); err != nil || strings.TrimSpace(text) != "" {
			return err
		}
		return http.NewResponseController(w.ResponseWriter).Flush()
	}
	if !call.stream {
		document, err := io.ReadAll(res.Body)
		if err != nil {
			return err
		}
		return cmp.Or(pass(string(document), string(document)), reported)
	}
	lines := bufio.NewScanner(res.Body)
	lines.Buffer(nil, maxStreamBytes)
	for lines.Scan() {
		if err := pass(lines.Text()+"\n", strings.TrimPrefix(lines.Text(), "data:")); err != nil {
			return err
		}
	}
	switch {
	case reported != nil:
		return reported
	case seen.complete(), seen.final && lines.Err() == nil: // some servers send no count
		return nil
	}
	return brokenStream(lines.Err())
}

// failureIn returns the error that an event reports, in any protocol, or "".
func failureIn(event gjson.Result) string {
	for _, failure := range []gjson.Result{event.Get("error"), event.Get("response.error")} {
		if failure.Type != gjson.Null {
			return failure.Raw
		}
	}
	if event.Get("type").Str == "error" {
		return event.Raw
	}
	return ""
}
