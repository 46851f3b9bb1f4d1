package java

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMessagesSurviveNoiseAndNoneCanBeKeptBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var got []string
		c := newChannel(func(_ string, fields []string) { got = append(got, fields[0]) })
		sent := rapid.SliceOfN(rapid.String(), 2, 6).Draw(t, "sent")
		lost := rapid.IntRange(-1, len(sent)-2).Draw(t, "lost")
		var stream []byte
		for i, text := range sent {
			message := "note " + url.QueryEscape(text)
			signature := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %s %s", i, message, c.Key)))
			if i != lost {
				stream = fmt.Appendf(stream, "%s\n#fencepost %s %s\n", rapid.String().Draw(t, "noise"), strings.TrimLeft(signature, "0"), message)
			}
		}
		for part := range slices.Chunk(stream, rapid.IntRange(1, 200).Draw(t, "size")) {
			_, _ = c.Write(part)
		}
		if lost >= 0 {
			sent = sent[:lost]
		}
		if !slices.Equal(got, sent) || c.broken != (lost >= 0) {
			t.Fatalf("received %q, want %q; broken: %v", got, sent, c.broken)
		}
	})
}
