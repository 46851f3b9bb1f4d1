package golang

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

func FuzzReport(f *testing.F) {
	for i, seed := range testbed.Mutations(
		"\x16=== RUN   TestA\n\x16=== RUN   TestA/b\nwhy\x16--- FAIL: TestA/b (0.00s)\n\x16=== NAME  TestA\n\x16--- PASS: TestA (0.00s)\n\x16FAIL\n",
		"\x16=== RUN   TestCanary\n\x16=== PAUSE TestCanary\n\x16=== CONT  TestCanary\n--- PASS: TestA\n\x16--- SKIP: TestCanary (0.00s)\npanic: x\n",
	) {
		f.Add([]byte(seed), byte(i%16))
	}
	f.Fuzz(func(t *testing.T, output []byte, size byte) {
		read := func(size int) (events []stack.Event) {
			unit := stack.Unit{Tests: []stack.Declared{{Name: "TestA"}}}
			reader := newReportReader(unit, "TestCanary", func(event stack.Event) { events = append(events, event) })
			for part := range slices.Chunk(output, size) {
				_, _ = reader.Write(part)
			}
			before := slices.Clone(events) // those that are still open at the end come in any order
			reader.finish(sandbox.Result{})
			for _, event := range events {
				if event.Status == stack.Passed && (!bytes.Contains(output, []byte("PASS:")) || bytes.IndexByte(output, frameMark) < 0) {
					t.Errorf("%+v, though the runner reported no pass", event)
				}
			}
			return before
		}
		if whole, parts := read(len(output)+1), read(int(size)+1); !reflect.DeepEqual(whole, parts) {
			t.Errorf("read at once: %+v\nread in parts: %+v", whole, parts)
		}
	})
}
