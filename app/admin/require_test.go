package admin_test

import (
	"testing"

	"github.com/fencepost/fencepost/app/admin"
)

func TestWaysToNameARepository(t *testing.T) {
	for typed, want := range map[string]string{
		" Acme/calc.js\n": "Acme/calc.js", "https://github.example/acme/calc/": "acme/calc", "git@github.example:acme/.github.git": "acme/.github",
		"calc": "", "acme/..": "", "acme/calc/pulls": "", "acme/calc?page=2": "",
	} {
		var repository admin.Repository
		if err := repository.UnmarshalText([]byte(typed)); (err == nil) != (want != "") || err == nil && repository.String() != want {
			t.Errorf("%q gave %v, %v; want %q", typed, repository, err, want)
		}
	}
}
