package agent

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/semver"

	"github.com/fencepost/fencepost/internal/fault"
)

// checkVersion refuses a build from before the tested one, which may pass over a setting in silence.
// It reads npm's manifest, so that the program never runs outside the sandbox. A build that has none is taken as it is.
func (d Dialect) checkVersion(executable string) error {
	for dir := filepath.Dir(executable); dir != "/"; dir = filepath.Dir(dir) {
		manifest, err := os.ReadFile(filepath.Join(dir, "package.json"))
		if err != nil || !strings.HasPrefix(gjson.GetBytes(manifest, "name").Str, d.Install.Package) {
			continue
		}
		version, _, _ := strings.Cut(gjson.GetBytes(manifest, "version").Str, "-") // Codex adds its platform
		if semver.Compare("v"+version, "v"+d.Install.Tested) >= 0 {
			return nil
		}
		return fault.New("%s is at version %.20s, and Fencepost needs %s or later.", d.Title, version, d.Install.Tested).Then("%s", d.Install.advice())
	}
	return nil
}

func (d Dialect) keptItsShell() error {
	return fault.New("%s kept its own shell, which the host had switched off, so its turn was ended.", d.Title).Then("%s", d.Install.advice())
}

func (i Install) advice() string {
	return "The operator should install the tested version, with `npm install --global " + i.Package + "@" + i.Tested + "`."
}
