package javascript

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

// skeleton is all of a workspace that its install step sees. None of the
// repository's source is in it, so that none can be installed, and so that one
// install serves every commit with the same dependencies.
type skeleton struct {
	files map[string][]byte
	// local maps the name of each dependency that is a folder of the repository to that folder.
	local map[string]string
}

// registrySetting matches the lines of an rc file that name a registry or its credentials. The proxy stands for all.
var registrySetting = regexp.MustCompile(`(?mi)^\s*"?(//|_auth|always-auth|(@[^:\s]+:|--)?registry\b|yarn-offline-mirror|use-node-version|(https?-)?proxy\b).*$`)

func (p *project) skeletonOf(ctx context.Context, root *pkg) (skeleton, error) {
	s := skeleton{local: map[string]string{}}
	wanted := map[string]bool{}
	for _, k := range root.members {
		if k.unreadable != nil {
			return s, fault.New("`%s` cannot be read.", k.file("package.json")).Then("Fix it on the base branch.").With(k.unreadable.Error())
		}
		for _, base := range slices.Concat(lockFiles, installing, []string{"package.json"}) {
			wanted[k.file(base)] = !strings.HasPrefix(base, ".pnp.")
		}
		for name, spec := range k.dependencies() {
			if protocol, target, _ := strings.Cut(strings.Join(stringsIn(spec), ""), ":"); protocol == "file" || protocol == "link" || protocol == "portal" {
				target = k.file(target)
				if wanted[target], wanted[path.Join(target, "package.json")] = true, true; p.folders[target] {
					s.local[name] = target
				}
			}
		}
	}
	var err error
	s.files, err = p.source.Read(ctx, p.source.Files(func(name string) bool {
		return wanted[name] || stack.Within(name, root.dir) && isPatch(name) || stack.Within(name, root.file(".yarn/plugins"))
	})...)
	for name, text := range s.files {
		switch base := path.Base(name); {
		case base == "package.json":
			s.files[name] = withoutScripts(text)
		case base == ".npmrc" || base == ".yarnrc":
			s.files[name] = registrySetting.ReplaceAll(text, nil)
		case base == ".yarnrc.yml" || base == "pnpm-workspace.yaml":
			s.files[name] = withoutRegistries(text)
		case slices.Contains(lockFiles, base):
			s.files[name] = throughProxy(text)
		}
	}
	// A manager links only the programs that it finds.
	for _, k := range root.members {
		for _, program := range stringsIn(k.manifest["bin"]) {
			if name := k.file(program); filepath.IsLocal(name) && s.files[name] == nil {
				s.files[name] = []byte("#!/usr/bin/env node\n")
			}
		}
	}
	return s, err
}

func withoutScripts(manifest []byte) []byte {
	fields, _ := parseObject(manifest)
	delete(fields, "scripts")
	text, _ := json.Marshal(fields) // it was JSON
	return text
}

func withoutRegistries(settings []byte) []byte {
	var document yaml.Node
	if yaml.Unmarshal(settings, &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return settings
	}
	top := document.Content[0]
	var kept []*yaml.Node
	for pair := range slices.Chunk(top.Content, 2) {
		if !slices.Contains([]string{"npmRegistryServer", "npmRegistries", "npmScopes", "npmAuthToken", "npmAuthIdent", "npmAlwaysAuth", "registry", "registries", "useNodeVersion"}, pair[0].Value) {
			kept = append(kept, pair...)
		}
	}
	top.Content = kept
	text, _ := yaml.Marshal(top) // it was YAML
	return text
}

func (s skeleton) digest() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		parts = append(parts, name, string(s.files[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.local)) {
		parts = append(parts, name, s.local[name])
	}
	return stack.Digest(parts...)
}

// writeFiles lays files out in a folder that holds no links.
func writeFiles(dir string, files map[string][]byte) error {
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, text, 0o755); err != nil {
			return err
		}
	}
	return nil
}
