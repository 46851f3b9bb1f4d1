package gateway

import (
	"bufio"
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
	pass := func(text, data string) error {
		event := gjson.Parse(data)
		call.route.observe(event, seen)
		if event.Get("type").Str == "error" || event.Get("error").Type != gjson.Null || event.Get("response.error").Type != gjson.Null {
			text = redact(text)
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
		return pass(string(document), string(document))
	}
	lines := bufio.NewScanner(res.Body)
	lines.Buffer(nil, maxStreamBytes)
	for lines.Scan() {
		if err := pass(lines.Text()+"\n", strings.TrimPrefix(lines.Text(), "data:")); err != nil {
			return err
		}
	}
	if seen.final {
		return nil
	}
	return brokenStream(lines.Err())
}
