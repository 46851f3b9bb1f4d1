package javascript

import (
	"bufio"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/testbed"
)

func FuzzReport(f *testing.F) {
	other := strings.Repeat("x", tokenLength)
	for _, seed := range testbed.Mutations(
		other + `+{"Kind":"test",` + "\n" + other + `."Status":"passed","token":"y","Titles":["a"]}` + "\nnoise",
	) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, between string) {
		token := (rand.Text() + rand.Text())[:tokenLength]
		var statuses []string
		readMessages(strings.NewReader(token+`+{"Status":`+"\n"+between+"\n"+token+`."failed"}`+"\n"), func(m message) {
			if m.token == token {
				statuses = append(statuses, m.Status)
			}
		})
		// A line that is too long ends the reading, and the run then never reports its end.
		if got := strings.Join(statuses, " "); got != "failed" && (got != "" || len(between) < bufio.MaxScanTokenSize-1) {
			t.Errorf("another's lines made a session report %q", statuses)
		}
	})
}
