// Package fencetest puts deliveries before the real fence, from txtar files.
//
// A case's comment says what it is about, and has these lines:
//
//	on: FILE      another txtar in the same folder, whose files come first; may be repeated
//	outcome: X    the verdict's outcome, or `error`; a file without one is only there to be built on
//	says: TEXT    in the verdict's JSON, or in the error; may be repeated
//	never: TEXT   nowhere in it; may be repeated
//
// Its files lie under base/, suite/ (a commit on the base), head/ (a commit on
// the base), hidden/ and prototype/. A file that holds only `(removed)`,
// `(link TARGET)` or, on its first line, `(executable)`, means that.
package fencetest

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/testbed"
)

// Case is a repository's history, by the names of the folders in a txtar.
type Case map[string]testbed.Files

// Run judges every case that a glob matches, each as a parallel subtest.
func Run(t *testing.T, glob string) {
	files, _ := filepath.Glob(glob)
	if len(files) == 0 {
		t.Fatalf("no case matches %s", glob)
	}
	for _, file := range files {
		c := Case{}
		lines := c.load(t, file)
		if len(lines["outcome"]) == 0 {
			continue
		}
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			outcome, said := describe(c.Judge(t))
			if want := lines["outcome"][0]; outcome != want {
				t.Fatalf("the outcome is %s, want %s:\n%s", outcome, want, said)
			}
			for _, text := range lines["says"] {
				if !strings.Contains(said, text) {
					t.Errorf("want %s in:\n%s", text, said)
				}
			}
			for _, text := range lines["never"] {
				if strings.Contains(said, text) {
					t.Errorf("want no %s in:\n%s", text, said)
				}
			}
		})
	}
}

// Load reads one txtar, with those that it is built on.
func Load(t testing.TB, file string) Case {
	c := Case{}
	c.load(t, file)
	return c
}

func (c Case) load(t testing.TB, file string) map[string][]string {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	lines := map[string][]string{}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(line, ":")
		lines[key] = append(lines[key], strings.TrimSpace(value))
	}
	for _, below := range lines["on"] {
		c.load(t, filepath.Join(filepath.Dir(file), below))
	}
	for _, entry := range archive.Files {
		folder, name, _ := strings.Cut(entry.Name, "/")
		if c[folder] == nil {
			c[folder] = testbed.Files{}
		}
		c[folder][name] = contentOf(string(entry.Data))
	}
	return lines
}

func contentOf(text string) string {
	if text == "(removed)\n" {
		return testbed.Removed
	}
	if target, ok := strings.CutPrefix(text, "(link "); ok {
		return testbed.Link(strings.TrimSuffix(target, ")\n"))
	}
	if script, ok := strings.CutPrefix(text, "(executable)\n"); ok {
		return testbed.Executable(script)
	}
	return text
}

// Open commits the case and opens a fence on it. It also returns the head.
func (c Case) Open(t testing.TB) (*fence.Fence, string, error) {
	repo := testbed.NewRepo(t)
	request := local.Request{Repo: repo.Dir, Base: repo.Commit(c["base"])}
	if c["suite"] != nil {
		request.Suite = repo.Commit(c["suite"])
		repo.Git("reset", "--quiet", "--hard", request.Base)
	}
	head := repo.Commit(c["head"])
	for name, dir := range map[string]*string{"hidden": &request.Hidden, "prototype": &request.Prototype} {
		if c[name] != nil {
			*dir = t.TempDir()
			testbed.Write(t, *dir, c[name])
		}
	}
	repository, err := local.Open(t.Context(), request)
	if err != nil {
		return nil, "", err
	}
	t.Cleanup(repository.Close)
	host, err := fence.NewHost(t.Context(), &config.Operator{CacheDir: testbed.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	f, err := fence.Open(t.Context(), host, repository.Terms)
	if err != nil {
		return nil, "", err
	}
	t.Cleanup(f.Close)
	return f, head, nil
}

// Judge gives the verdict on the case's head.
func (c Case) Judge(t testing.TB) (fence.Verdict, error) {
	f, head, err := c.Open(t)
	if err != nil {
		return fence.Verdict{}, err
	}
	return f.Judge(t.Context(), head)
}

func describe(verdict fence.Verdict, err error) (outcome, said string) {
	if problem, ok := errors.AsType[*fault.Fault](err); ok {
		return "error", problem.Error() + "\n" + problem.Detail
	}
	if err != nil {
		return "an error with no message for users", err.Error()
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(verdict) // a verdict is plain data
	return string(verdict.Outcome), text.String()
}
