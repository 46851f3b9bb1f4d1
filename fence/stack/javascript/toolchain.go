package javascript

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// oldestNode is the first release whose test runner takes a reporter everywhere that the witness needs one.
var oldestNode = semver.MustParse("18.19.0")

// toolchain is an installed Node.js.
type toolchain struct {
	prefix  string // holds bin/node
	version *semver.Version
}

// tools mounts only Node's own parts, as its prefix may be a home folder's .local.
func (t toolchain) tools() stack.Tools {
	tools := stack.Tools{Version: "node " + t.version.String(), Path: []string{t.prefix + "/bin"}}
	// A system folder at the front of the PATH would hide other stacks' toolchains.
	if _, err := os.Stat("/usr/local/bin/node"); t.prefix == "/usr/local" || t.prefix == "/usr" && err != nil {
		tools.Path = nil
	}
	if stack.Within(t.prefix, "/usr") {
		return tools
	}
	parts := []string{"bin/node", "bin/npm", "bin/npx", "lib/node_modules/npm", "include/node"}
	if shared, _ := filepath.Glob(t.prefix + "/lib/libnode.so*"); len(shared) > 0 || strings.Contains(t.prefix, t.version.String()) {
		parts = []string{"bin", "lib", "include"}
	}
	for _, part := range parts {
		part = filepath.Join(t.prefix, part)
		if info, err := os.Lstat(part); err == nil && info.Mode()&os.ModeSymlink == 0 {
			tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: part, Target: part})
		}
	}
	return tools
}

// installedNodes returns those on the PATH, in its order, and then those of the usual version managers.
func installedNodes(ctx context.Context, source *stack.Source) ([]toolchain, error) {
	var programs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		programs = append(programs, filepath.Join(dir, "node"))
	}
	home, _ := os.UserHomeDir()
	for _, prefix := range []string{
		os.Getenv("NVM_DIR") + "/versions/node/*", home + "/.nvm/versions/node/*", home + "/.local/share/fnm/node-versions/*/installation",
		home + "/.volta/tools/image/node/*", home + "/.asdf/installs/nodejs/*", home + "/.local/share/mise/installs/node/*",
		home + "/.nodenv/versions/*", "/usr/local/n/versions/node/*", "/opt/hostedtoolcache/node/*/*",
	} {
		found, _ := filepath.Glob(prefix + "/bin/node")
		slices.Reverse(found)
		programs = append(programs, found...)
	}
	var present, resolved, keys []string
	for _, program := range programs {
		file, _ := filepath.EvalSymlinks(program)
		if info, err := os.Stat(file); err == nil && filepath.IsAbs(program) && !slices.Contains(resolved, file) {
			present, resolved, keys = append(present, program), append(resolved, file), append(keys, fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
		}
	}
	known, err := stack.Recall(source, "javascript toolchains", keys, func(missing []int, known []identity) error {
		for _, i := range missing {
			known[i] = identify(ctx, present[i])
		}
		return context.Cause(ctx)
	})
	var nodes []toolchain
	for i, node := range known {
		// A version manager's shim leads to the real program only by being run, and not always to the same.
		if node.Program != resolved[i] {
			node = identify(ctx, present[i])
		}
		if version, err := semver.NewVersion(node.Version); err == nil && !version.LessThan(oldestNode) {
			nodes = append(nodes, toolchain{path.Dir(path.Dir(node.Program)), version})
		}
	}
	return nodes, cmp.Or(err, context.Cause(ctx))
}

// identity is what a Node.js says of itself.
type identity struct{ Version, Program string }

func identify(ctx context.Context, program string) (node identity) {
	ask := exec.CommandContext(ctx, program, "--print", "process.version + ' ' + process.execPath")
	ask.Dir = "/"
	answer, _ := ask.Output()
	node.Version, node.Program, _ = strings.Cut(strings.TrimSpace(string(answer)), " ")
	return node
}

// wish is a version of Node that a file asks for.
type wish struct {
	file, text string
}

var toolVersion = regexp.MustCompile(`(?m)^node(?:js)?\s+(?:=\s*")?([\d.]+)`)

// wishes returns the pinned version, from the nearest version file, and the range of `engines`.
func (p *project) wishes(ctx context.Context, root *pkg) (pin, engines wish, err error) {
	var names []string
	for dir := root.dir; ; dir = path.Dir(dir) {
		for _, base := range []string{".nvmrc", ".node-version", ".tool-versions", "mise.toml", ".mise.toml"} {
			names = append(names, path.Join(dir, base))
		}
		if dir == "." {
			break
		}
	}
	texts, err := p.source.Read(ctx, names...)
	pin = wish{root.file("package.json"), root.manifest.object("volta").text("node")}
	for _, name := range slices.Backward(names) {
		line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(texts[name]), "\uFEFF")), "\n")
		if named := toolVersion.FindSubmatch(texts[name]); named != nil {
			line = string(named[1])
		}
		if _, err := semver.NewVersion(strings.TrimSpace(line)); err == nil {
			pin = wish{name, strings.TrimSpace(line)}
		}
	}
	return pin, wish{root.file("package.json"), root.manifest.object("engines").text("node")}, err
}

// chooseNode takes the pinned version, else another of its major release, else
// the nearest newer one. With no pin it takes the first that `engines` allows.
func chooseNode(nodes []toolchain, pin, engines wish) (toolchain, error) {
	if len(nodes) == 0 {
		return toolchain{}, fault.New("This repository is in JavaScript, and the host has no Node.js %s or newer.", oldestNode).
			Then("Install Node.js, with npm, on the host.")
	}
	asked, ranges := engines, []string{engines.text}
	candidates := nodes
	if pinned, err := semver.NewVersion(pin.text); err == nil {
		major := semver.New(pinned.Major(), 0, 0, "", "").String()
		asked, ranges = pin, []string{pin.text, "^" + major, ">=" + major}
		candidates = slices.SortedStableFunc(slices.Values(nodes), func(a, b toolchain) int { return a.version.Compare(b.version) })
	} else if floor, err := semver.NewVersion(strings.TrimSuffix(leadingVersion.FindString(engines.text), ".")); err == nil {
		ranges = append(ranges, ">="+floor.String()) // an upper bound mostly tells when the file was written
	}
	for _, text := range ranges {
		allowed, err := semver.NewConstraint(text)
		if i := slices.IndexFunc(candidates, func(t toolchain) bool { return err != nil || allowed.Check(t.version) }); i >= 0 {
			return candidates[i], nil
		}
	}
	return toolchain{}, fault.New("`%s` asks for Node.js %s, and the host has %s.", asked.file, asked.text, nodes[0].version).
		Then("Install that version on the host, on the PATH or with nvm, fnm, Volta, asdf or mise.")
}

var leadingVersion = regexp.MustCompile(`\d[\d.]*`)
