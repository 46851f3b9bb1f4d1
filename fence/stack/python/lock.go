package python

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// outOfReach is the version of a package that comes from git or another address. No registry has it,
// so a namesake is never taken for that package, and the install fails only if the tests need it.
const outOfReach = "==0+not.in.a.registry"

// locked returns the nearest lock file's pins as constraints, with their
// hashes. So it settles every version, while what is installed is only what the tests need.
func (p *project) locked(ctx context.Context) ([]string, error) {
	for _, dir := range upwards(p.dir) {
		for _, base := range lockFiles {
			// Only a workspace's lock file covers the folders below it.
			name := path.Join(dir, base)
			if !p.source.Has(name) || dir != p.dir && base != "uv.lock" {
				continue
			}
			texts, err := p.source.Read(ctx, name)
			if err != nil {
				return nil, err
			}
			if base == "Pipfile.lock" {
				return pipenvPins(name, texts[name])
			}
			document, err := parseDocument(name, texts[name])
			return pins(slices.Concat(document.tables("package"), document.tables("packages"))), err
		}
	}
	return nil, nil
}

// pins reads the packages of uv.lock, poetry.lock, pdm.lock or pylock.toml, which differ little.
func pins(packages []table) (lines []string) {
	versions := map[string][]string{}
	for _, entry := range packages {
		versions[entry.text("name")] = slices.Compact(append(versions[entry.text("name")], entry.text("version")))
	}
	for _, entry := range packages {
		name, source := entry.text("name"), entry.at("source")
		address := cmp.Or(source.text("git"), entry.text("git"), entry.at("vcs").text("url"))
		if kind := source.text("type"); kind == "" || kind == "git" || kind == "url" {
			address = cmp.Or(address, source.text("url"))
		}
		pin, hashes := "=="+entry.text("version"), hashesOf(entry)
		if address != "" {
			pin, hashes = outOfReach, ""
		}
		marker := cmp.Or(entry.text("marker"), entry.text("markers"), entry.at("markers").text("main"), entry.at("markers").text("dev"))
		if forks := entry.list("resolution-markers"); len(forks) > 0 {
			marker = "(" + strings.Join(forks, ") or (") + ")"
		}
		switch {
		case address == "" && (pin == "==" || hashes == "" && source != nil && source["registry"] == nil):
			// one of the repository's own
		case len(versions[name]) == 1:
			lines = append(lines, name+pin+hashes)
		case marker != "":
			lines = append(lines, name+pin+" ; "+marker+hashes)
		}
	}
	return lines
}

func hashesOf(entry table) string {
	var options strings.Builder
	for _, file := range slices.Concat(entry.tables("sdist"), entry.tables("wheels"), entry.tables("files")) {
		if hash := cmp.Or(file.text("hash"), "sha256:"+file.at("hashes").text("sha256")); hash != "sha256:" {
			options.WriteString(" --hash=" + hash)
		}
	}
	return options.String()
}

func pipenvPins(name string, text []byte) (lines []string, err error) {
	var lock table
	if err := json.Unmarshal(withoutBOM(text), &lock); err != nil {
		return nil, unreadable(name, err)
	}
	for _, section := range []string{"default", "develop"} {
		for name := range lock.at(section) {
			if entry := lock.at(section, name); entry.text("version") != "" {
				lines = append(lines, strings.Join(append([]string{name + entry.text("version")}, entry.list("hashes")...), " --hash="))
			}
		}
	}
	return lines, nil
}
