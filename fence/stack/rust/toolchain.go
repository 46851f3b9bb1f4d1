package rust

import (
	"context"
	"iter"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/semver"

	"github.com/fencepost/fencepost/internal/fault"
)

// oldestRust is the first release that reads sparse registries by default.
const oldestRust = "1.70"

// toolchain is one installation of rustc and cargo.
type toolchain struct {
	root    string
	release string // such as 1.80.1
	triple  string
	version string // all that `rustc -vV` says
}

func (t toolchain) atLeast(release string) bool {
	number, _, _ := strings.Cut(t.release, "-")
	return semver.Compare("v"+number, "v"+release) >= 0
}

// ask runs one of the operator's programs, away from any repository.
func ask(ctx context.Context, program string, args ...string) string {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "RUSTUP_AUTO_INSTALL=0")
	output, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}

var (
	versionLines  = regexp.MustCompile(`(?s)\nhost: (\S+).*\nrelease: (\S+)`)
	toolchainLine = regexp.MustCompile(`(?m)^(\S+).*?\s(/.*)$`)
)

func toolchainAt(ctx context.Context, root string) (toolchain, bool) {
	version := ask(ctx, filepath.Join(root, "bin", "rustc"), "-vV")
	found := versionLines.FindStringSubmatch(version)
	if _, err := os.Stat(filepath.Join(root, "bin", "cargo")); err != nil || found == nil {
		return toolchain{}, false
	}
	return toolchain{root, found[2], found[1], version}, true
}

// installedToolchains yields each one's name and root, the operator's default first.
func installedToolchains(ctx context.Context) iter.Seq2[string, string] {
	return func(yield func(name, root string) bool) {
		if usual := ask(ctx, "rustc", "--print", "sysroot"); filepath.IsAbs(usual) && !yield(filepath.Base(usual), usual) {
			return
		}
		for _, line := range toolchainLine.FindAllStringSubmatch(ask(ctx, "rustup", "toolchain", "list", "--verbose"), -1) {
			if !yield(line[1], line[2]) {
				return
			}
		}
	}
}

// chooseToolchain takes the one that the repository pins, else the operator's
// default, unless the packages need a newer one that is also installed.
func (p *project) chooseToolchain(ctx context.Context) (toolchain, error) {
	pinFile, channel, err := p.pinnedChannel(ctx)
	if err != nil {
		return toolchain{}, err
	}
	needed, by := oldestRust, "Fencepost"
	for _, c := range p.tested() {
		if release := c.setting(c.Package.RustVersion, "rust-version"); semver.Compare("v"+release, "v"+needed) > 0 {
			needed, by = release, "`"+path.Join(c.dir, "Cargo.toml")+"`"
		}
	}
	var have []string
	for name, root := range installedToolchains(ctx) {
		if t, ok := toolchainAt(ctx, root); ok {
			if t.atLeast(needed) && t.serves(name, channel) {
				return t, nil
			}
			have = append(have, t.release)
		}
	}
	switch {
	case ctx.Err() != nil:
		return toolchain{}, context.Cause(ctx)
	case len(have) == 0:
		return toolchain{}, fault.New("This repository is in Rust, and the host has no working `rustc` and `cargo` on its PATH.").
			Then("Install Rust %s or newer on the host.", needed)
	case channel != "":
		return toolchain{}, fault.New("`%s` asks for Rust %s, %s needs %s or newer, and the host has no toolchain that is both.", pinFile, channel, by, needed).
			Then("Run `rustup toolchain install %s` on the host.", channel)
	}
	return toolchain{}, fault.New("%s needs Rust %s, and the host has %s.", by, needed, have[0]).Then("Install Rust %s or newer on the host.", needed)
}

// serves reports whether the toolchain, installed under a name, is a channel.
func (t toolchain) serves(name, channel string) bool {
	return channel == "" || name == channel || name == channel+"-"+t.triple ||
		strings.HasPrefix(t.release+".", channel+".") || channel == "stable" && !strings.Contains(t.release, "-")
}

var channelName = regexp.MustCompile(`^[\w.-]*$`)

// pinnedChannel reads the toolchain file that is nearest above the first package with tests.
func (p *project) pinnedChannel(ctx context.Context) (name, channel string, err error) {
	for dir := p.tested()[0].dir; name == ""; dir = path.Dir(dir) {
		for _, base := range []string{"rust-toolchain.toml", "rust-toolchain"} {
			if p.source.Has(path.Join(dir, base)) {
				name = path.Join(dir, base)
			}
		}
		if dir == "." && name == "" {
			return "", "", nil
		}
	}
	texts, err := p.source.Read(ctx, name)
	if err != nil {
		return "", "", err
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(texts[name]), "\ufeff"))
	var pin struct{ Toolchain struct{ Channel string } }
	if toml.Unmarshal([]byte(text), &pin) == nil {
		text = pin.Toolchain.Channel
	}
	if !channelName.MatchString(text) {
		return "", "", fault.New("`%s` names no channel of Rust.", name).Then("Fix it on the base branch.")
	}
	return name, text, nil
}
