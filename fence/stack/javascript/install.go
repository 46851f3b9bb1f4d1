package javascript

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// caches are what tools write inside node_modules. Each is made a link into the step's home.
var caches = map[string]string{
	".cache": sandbox.Home, ".tmp": sandbox.Home, ".vite": sandbox.Home, ".vite-temp": sandbox.Home, ".vitest": sandbox.Home, ".vitest-cache": sandbox.Home,
	"vitest/dist/tsconfig.tmp.tsbuildinfo":        sandbox.Home + "/vitest.tsbuildinfo",
	"vitest/dist/chunks/tsconfig.tmp.tsbuildinfo": sandbox.Home + "/vitest.tsbuildinfo",
}

// installation is the installing of one workspace.
type installation struct {
	host     *stack.Host
	root     *pkg
	node     toolchain
	tools    stack.Tools
	skeleton skeleton
	manager  manager
}

func (p *project) prepareWorkspace(ctx context.Context, root *pkg, node toolchain) error {
	skeleton, err := p.skeletonOf(ctx, root)
	if err != nil {
		return err
	}
	in := installation{p.host, root, node, node.tools(), skeleton, managerOf(root, skeleton.files)}
	in.tools.Env = managerEnv
	if err := in.addManager(ctx); err != nil {
		return err
	}
	// A workspace that commits its node_modules has chosen its dependencies already.
	if !p.folders[root.file("node_modules")] && slices.ContainsFunc(root.members, func(k *pkg) bool { return len(k.dependencies()) > 0 }) {
		if err := in.addDependencies(ctx); err != nil {
			return err
		}
	}
	in.tools.TestCommand = p.testCommand(root, in.manager.name)
	root.manager, root.path = in.manager.name, in.tools.Path
	if root.byCommands {
		in.tools.Path = slices.Concat(in.tools.Path, []string{path.Join(stack.Checkout, root.dir, "node_modules/.bin")})
	}
	p.host.Provide(in.tools)
	return nil
}

// addManager installs pnpm or Yarn, at the version that the workspace needs.
func (in *installation) addManager(ctx context.Context) error {
	release := in.manager.release
	if release == "" {
		return nil
	}
	digest := stack.Digest(release, in.tools.Version)
	dir, err := in.host.Install("javascript-managers", digest, func(into string) error {
		in.host.Progress("Installing " + release)
		// Corepack would fetch the manager again, so scripts that call it get one that only starts its arguments.
		const corepack = ` && cd node_modules/.bin && printf '#!/bin/sh\nexec "$@"\n' >corepack && chmod +x corepack`
		return in.download(ctx, into, ".", "npm install --force --prefix . "+literal(release)[0].typed+corepack, "",
			fault.New("`%s` needs %s, which could not be installed.", in.root.file("package.json"), release).
				Then("Check that the host has npm, and that its registry serves that version."))
	})
	target := path.Join(managersFolder, digest)
	in.tools.Version += " " + release
	in.tools.Mounts = append(in.tools.Mounts, sandbox.Mount{Source: dir, Target: target})
	in.tools.Path = slices.Concat([]string{target + "/node_modules/.bin"}, in.tools.Path)
	return err
}

func (in *installation) addDependencies(ctx context.Context) error {
	install, rebuild := in.manager.install, in.manager.rebuild
	if strings.Contains(in.root.script("postinstall")+in.root.script("prepare"), "patch-package") {
		const patch = "node_modules/.bin/patch-package"
		install, rebuild = install+" && "+patch, rebuild+"; "+patch
	}
	digest := stack.Digest(in.tools.Version, install, rebuild, fmt.Sprint(caches), in.root.dir, in.skeleton.digest())
	dir, err := in.host.Install("javascript-modules", digest, func(into string) error {
		manifest := in.root.file("package.json")
		in.host.Progress("Installing the dependencies of " + manifest)
		if err := writeFiles(into, in.skeleton.files); err != nil {
			return err
		}
		if err := in.download(ctx, into, in.root.dir, install, rebuild,
			fault.New("The dependencies of `%s` could not be installed.", manifest).
				Then("Check that `%s install` works there, and that the host's npm registry serves every package: git and other hosts are out of reach.", in.manager.name)); err != nil {
			return err
		}
		return in.link(into)
	})
	if err != nil {
		return err
	}
	for _, k := range in.root.members {
		if modules := k.file("node_modules"); isPlainFolder(dir, modules) {
			k.mounted = true
			in.tools.Mounts = append(in.tools.Mounts, sandbox.Mount{Source: filepath.Join(dir, modules), Target: path.Join(stack.Checkout, modules)})
		}
	}
	return nil
}

// download runs install with the registry's proxy, and then rebuild without it.
func (in *installation) download(ctx context.Context, into, dir, install, rebuild string, failure *fault.Fault) error {
	proxy, err := operatorRegistries(ctx, in.node)
	if err != nil {
		return err
	}
	downloads, err := os.MkdirTemp(in.host.Scratch, "downloads-")
	if err != nil {
		return err
	}
	defer func() { _ = sandbox.RemoveAll(downloads) }()
	host := in.host.Alone(in.tools)
	spec := sandbox.Spec{
		Args: []string{"sh", "-c", install}, Dir: dir,
		Env:    append(slices.Clip(installEnv), "npm_config_nodedir="+in.node.prefix),
		Mounts: []sandbox.Mount{{Source: downloads, Target: downloadFolder, Writable: true}},
		Serve:  map[int]http.Handler{registry.Port: proxy},
	}
	output, ok, err := host.Output(ctx, into, spec)
	if err != nil {
		return err
	}
	if !ok {
		return failure.With(output)
	}
	if rebuild != "" {
		// An install script that wants the network fails, and most packages work without theirs.
		spec.Args, spec.Serve = []string{"sh", "-c", rebuild}, nil
		_, _, err = host.Output(ctx, into, spec)
	}
	return err
}

// link points each cache at the step's home, and each dependency that a manager
// copied out of the repository back at the checkout, where the delivered code will be.
func (in *installation) link(into string) error {
	// Install scripts have had their hands on the folder.
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, k := range in.root.members {
		modules := k.file("node_modules")
		if err := root.MkdirAll(modules, 0o755); err != nil {
			return err
		}
		links := maps.Clone(caches)
		maps.DeleteFunc(links, func(name, _ string) bool {
			_, err := root.Stat(path.Join(modules, path.Dir(name)))
			return err != nil
		})
		local := func(name, folder string) {
			if _, err := root.Lstat(path.Join(modules, name)); !errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(name) {
				links[name] = path.Join(stack.Checkout, folder)
			}
		}
		for name, folder := range in.skeleton.local {
			local(name, folder)
		}
		for _, sibling := range k.siblings() {
			if name := sibling.manifest.text("name"); strings.HasPrefix(k.dependencies().text(name), "workspace:") {
				local(name, sibling.dir)
			}
		}
		for name, target := range links {
			if err := errors.Join(root.RemoveAll(path.Join(modules, name)), root.Symlink(target, path.Join(modules, name))); err != nil {
				return err
			}
		}
	}
	return nil
}

// isPlainFolder reports whether name is a folder in dir that no link leads to.
func isPlainFolder(dir, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}
