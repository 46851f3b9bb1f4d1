package python

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/signed"
	"github.com/fencepost/fencepost/internal/testbed"
)

func FuzzReport(f *testing.F) {
	for i, seed := range testbed.Mutations(
		`0 {"kind":"test","test":"a.py::b","status":"passed"}` + "\n " + `{"kind":"canary","status":"passed"}`,
	) {
		f.Add([]byte(seed), byte(i%16))
	}
	f.Fuzz(func(t *testing.T, output []byte, size byte) {
		r := &reader{signed: signed.Sequence{Key: rand.Text()}, report: func(event stack.Event) { t.Errorf("took %+v from someone who has no key", event) }}
		const last = `{"kind":"completed"}`
		output = fmt.Appendf(slices.Clone(output), "\n%x %s\n", sha256.Sum256([]byte("0 "+last+" "+r.signed.Key)), last)
		split := &signed.Lines{Each: r.read}
		for part := range slices.Chunk(output, int(size)+1) {
			_, _ = split.Write(part)
		}
		if !r.process.Completed || r.process.Canary != "" {
			t.Errorf("the run is %+v; want only what the witness said", r.process)
		}
	})
}
