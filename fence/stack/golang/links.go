package golang

import (
	_ "embed"
	"os"
	"path/filepath"

	"github.com/fencepost/fencepost/fence/stack"
)

// Go's cache keeps no test binary, and linking is most of what a suite of many
// packages costs. So the base's are kept, for the packages that a delivery does not reach.

const linksFolder = "/fencepost/go/links"

//go:embed reuse-links.sh
var reuseLinksScript []byte

// reuseLinks is the value for -toolexec. With keep, what is linked is stored.
func reuseLinks(keep bool) string {
	if keep {
		return "sh " + linksFolder + "/reuse keep"
	}
	return "sh " + linksFolder + "/reuse only"
}

// openLinks holds one binary for each package, so a repository's folder does not grow as its base moves.
func (p *project) openLinks() (err error) {
	p.links, err = p.host.Install("go-links", stack.Digest(p.modules[0].path, string(reuseLinksScript)), func(dir string) error {
		return os.WriteFile(filepath.Join(dir, "reuse"), reuseLinksScript, 0o600)
	})
	return err
}
