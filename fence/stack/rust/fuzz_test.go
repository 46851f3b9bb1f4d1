package rust

import (
	"bytes"
	"slices"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/testbed"
)

func FuzzReport(f *testing.F) {
	for i, seed := range testbed.Mutations(
		"\nrunning 2 tests\ntest a ... noise ok\ntest b - should panic ... FAILED\n\nfailures:\n\n---- b stdout ----\nwhy\n\nfailures:\n    b\n\ntest result: FAILED.\n",
		"running 1 test\ntest src/lib.rs - f (line 3) - compile fail ... ignored, why\n\ntest result: ok.\n",
	) {
		f.Add([]byte(seed), byte(i%16), i%3 == 0)
	}
	f.Fuzz(func(t *testing.T, output []byte, size byte, inOrder bool) {
		var order []string
		if inOrder {
			order = []string{"a", "b"}
		}
		reader := newLibtestReader(order, func(o outcome) {
			if o.status == stack.Passed && (!bytes.Contains(output, []byte("test "+o.name)) || !bytes.Contains(output, []byte("ok"))) {
				t.Errorf("%+v, though the runner reported no such pass", o)
			}
		})
		for part := range slices.Chunk(output, int(size)+1) {
			_, _ = reader.Write(part)
		}
	})
}
