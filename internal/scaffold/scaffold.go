// Package scaffold writes the files that a repository starts with: its
// settings, a ready writ and an issue form.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

//go:embed files
var files embed.FS

// forms holds the words of each ready writ's issue form.
var forms = map[string]struct{ title, prompt string }{
	"bug-fix":  {"Bug fix", "Say what happens, what should happen, and how to make it happen."},
	"feature":  {"Feature", "Say what it does, in words that the tests can be read against."},
	"refactor": {"Refactoring", "Say which code changes, and what structure it should have."},
}

// Result is what Write did. Paths are from the repository's root.
type Result struct {
	Written []string `json:"written"`
	Kept    []string `json:"kept"` // already there, and left as they were
	// Obligations are the commands proposed in the writ, if it was written.
	Obligations []Proposal `json:"obligations"`
}

// Trial says why a command cannot be an obligation of this repository's jobs, or returns "".
type Trial func(command string) (why string, err error)

// Write adds the files for a ready writ to the working tree at dir. It replaces none.
func Write(dir, name string, try Trial) (Result, error) {
	form, known := forms[name]
	if !known {
		return Result{}, fault.New("There is no ready writ named %s.", yamlfile.Quote(name)).
			Then("%s", yamlfile.Suggest(name, slices.Sorted(maps.Keys(forms))))
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = root.Close() }()

	writFile := path.Join(writ.Folder, name+".yaml")
	proposals := propose(tree{root.FS()})
	for i, p := range proposals {
		if p.Off == "" && existing(root, writFile) == "" {
			if proposals[i].Off, err = try(p.Command); err != nil {
				return Result{}, err
			}
		}
	}
	values := map[string]string{"Name": name, "Title": form.title, "Prompt": form.prompt, "Obligations": obligations(proposals)}
	result := Result{Written: []string{}, Kept: []string{}, Obligations: []Proposal{}}
	for _, file := range []struct{ source, target string }{
		{name + ".yaml", writFile},
		{"fencepost.yml", config.RepositoryFile},
		{"form.yml", ".github/ISSUE_TEMPLATE/fencepost-" + name + ".yml"},
	} {
		if there := existing(root, file.target); there != "" {
			result.Kept = append(result.Kept, there)
			continue
		}
		if err := create(root, file.target, file.source, values); err != nil {
			return Result{}, fault.New("`%s` cannot be written: %v.", file.target, err).
				Then("Check that `.github` is a folder inside the repository, and that you may write to it.")
		}
		result.Written = append(result.Written, file.target)
		if file.target == writFile {
			result.Obligations = append(result.Obligations, proposals...)
		}
	}
	return result, nil
}

// existing returns the file if it is there under either of YAML's endings.
func existing(root *os.Root, file string) string {
	stem := strings.TrimSuffix(file, path.Ext(file))
	for _, name := range []string{stem + ".yaml", stem + ".yml"} {
		if _, err := root.Lstat(name); err == nil {
			return name
		}
	}
	return ""
}

func create(root *os.Root, target, source string, values map[string]string) error {
	var text bytes.Buffer
	form := template.Must(template.New(source).Delims("<<", ">>").ParseFS(files, "files/"+source))
	if err := cmp.Or(form.Execute(&text, values), root.MkdirAll(path.Dir(target), fs.ModePerm)); err != nil {
		return err
	}
	file, err := root.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = text.WriteTo(file)
	return errors.Join(err, file.Close())
}

// obligations writes the proposals as items of a writ's list.
func obligations(proposals []Proposal) string {
	var out strings.Builder
	for _, p := range proposals {
		indent := "  "
		if p.Off != "" {
			fmt.Fprintf(&out, "  # Off, because %s.\n", p.Off)
			indent = "  # "
		}
		fmt.Fprintf(&out, "%s- { on: satisfaction, require: { run: %q } }\n", indent, p.Command)
	}
	return out.String()
}
