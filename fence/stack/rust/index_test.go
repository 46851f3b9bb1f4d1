package rust

import (
	"regexp"
	"testing"
)

func TestCargoNamesItsOwnIndex(t *testing.T) {
	if index, err := defaultIndex(); err != nil || !regexp.MustCompile(`^sparse\+https://index\.[a-z.]+/$`).MatchString(index) {
		t.Errorf("got %q, %v", index, err)
	}
}
