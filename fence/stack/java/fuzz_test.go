package java

import (
	"slices"
	"testing"

	"github.com/fencepost/fencepost/internal/testbed"
)

func FuzzReport(f *testing.F) {
	for i, seed := range testbed.Mutations(
		"noise\n#fencepost 0 test a+b passed\n#fencepost  completed\n#fencepost \n",
	) {
		f.Add([]byte(seed), byte(i%16))
	}
	f.Fuzz(func(t *testing.T, output []byte, size byte) {
		c := newChannel(func(kind string, fields []string) { t.Errorf("took %s %q from someone who has no key", kind, fields) })
		for part := range slices.Chunk(output, int(size)+1) {
			_, _ = c.Write(part)
		}
	})
}
