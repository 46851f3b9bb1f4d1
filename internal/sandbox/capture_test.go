package sandbox_test

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/internal/sandbox"
)

func ExampleCapture() {
	output := sandbox.NewCapture(10)
	_, _ = io.WriteString(output, "first, then much more, then last")
	fmt.Println(output)
	// Output:
	// first
	// [... 22 bytes left out ...]
	//  last
}

func captured(t *rapid.T, data []byte, size int) string {
	c := sandbox.NewCapture(size)
	for chunk := range slices.Chunk(data, rapid.IntRange(1, 100).Draw(t, "chunk")) {
		if n, err := c.Write(chunk); n != len(chunk) || err != nil {
			t.Fatalf("Write gave %d, %v", n, err)
		}
	}
	return c.String()
}

func TestCaptureKeepsBothEndsAndAccountsForTheRest(t *testing.T) {
	cut := regexp.MustCompile(`(?s)^(.*)\n\[\.\.\. (\d+) bytes left out \.\.\.\]\n(.*)$`)
	rapid.Check(t, func(t *rapid.T) {
		text, size := rapid.StringN(0, 200, -1).Draw(t, "text"), rapid.IntRange(0, 64).Draw(t, "size")
		got := captured(t, []byte(text), size)
		if len(text) <= size {
			if got != text {
				t.Fatalf("got %q", got)
			}
			return
		}
		parts := cut.FindStringSubmatch(got)
		if parts == nil {
			t.Fatalf("no cut is marked in %q", got)
		}
		head, tail := parts[1], parts[3]
		omitted, _ := strconv.Atoi(parts[2])
		kept := len(head) + len(tail)
		if !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) ||
			kept+omitted != len(text) || kept > size || kept < size-2*(utf8.UTFMax-1) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestCaptureGivesValidUTF8(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOf(rapid.Byte()).Draw(t, "data")
		if got := captured(t, data, rapid.IntRange(0, 64).Draw(t, "size")); !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}
