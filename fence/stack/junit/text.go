package junit

import (
	"bufio"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)

// wellFormedText returns a report in UTF-8, with a blank for each character that XML forbids.
// Runners copy those from a test's output, as they are or as references.
func wellFormedText(report io.Reader) io.Reader {
	raw := bufio.NewReader(report)
	start, _ := raw.Peek(200) // a shorter report is all there
	decoder := unicode.UTF8.NewDecoder()
	if declared := declaredEncoding.FindSubmatch(start); declared != nil {
		// What could be read so far is no UTF-16, whatever it says.
		if encoding, name := charset.Lookup(string(declared[1])); encoding != nil && !strings.HasPrefix(name, "utf-16") {
			decoder = encoding.NewDecoder()
		}
	}
	text := transform.NewReader(raw, transform.Chain(unicode.BOMOverride(decoder), runes.Map(func(c rune) rune {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff {
			return ' '
		}
		return c
	})))
	return &withoutControlReferences{from: bufio.NewReader(text)}
}

// controlReference matches what follows the ampersand in a reference to a control character that XML forbids.
var controlReference = regexp.MustCompile(`^(?i)#(0*([0-8]|1[124-9]|2\d|3[01])|x0*([0-8bcef]|1[\da-f]|fff[ef]));`)

type withoutControlReferences struct {
	from *bufio.Reader
	next []byte
}

func (w *withoutControlReferences) Read(into []byte) (int, error) {
	if len(w.next) == 0 {
		text, err := w.from.ReadSlice('&')
		if len(text) == 0 {
			return 0, err
		}
		if w.next = append(w.next, text...); err == nil {
			ahead, _ := w.from.Peek(len("#x0000001b;"))
			if reference := controlReference.Find(ahead); reference != nil {
				w.next[len(w.next)-1] = ' '
				_, _ = w.from.Discard(len(reference))
			}
		}
	}
	n := copy(into, w.next)
	w.next = w.next[n:]
	return n, nil
}
