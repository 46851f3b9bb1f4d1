package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

func TestTheJudgeIsABuiltinHolder(t *testing.T) {
	const holders = "holders:\n  small: {harness: builtin, provider: anthropic, model: m}\n  mine: {harness: command, command: [sh]}\n"
	path := newHome(t) + "/config.yaml"
	requireEqual(t, load(t, write(t, path, holders+"judge: small")).Judge, "small")
	for _, name := range []string{"mine", "absent"} {
		if _, err := config.Load(write(t, path, holders+"judge: "+name)); !strings.Contains(fmt.Sprint(err), ":4:8: `judge` does not name a holder") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	t.Setenv("FENCEPOST_JUDGE", "small")
	requireEqual(t, load(t, path).Judge, "small")
}

func TestTheDefaultWritIsAName(t *testing.T) {
	settings, err := config.ParseRepository([]byte("writ: bug-fix"))
	if err != nil || settings.Writ != "bug-fix" {
		t.Errorf("got %q, %v", settings.Writ, err)
	}
	for _, name := range []string{"bug-fix.yaml", "../bug-fix", "Bug"} {
		_, err := config.ParseRepository([]byte("\nwrit: " + name))
		if p := yamlfile.ProblemIn(config.RepositoryFile, err); p.Line != 2 || p.Column != 7 || !strings.HasPrefix(p.Message, "`writ` is not a writ's name") {
			t.Errorf("%s: got %v", name, p)
		}
	}
}
