package pin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

// Prototype is where an issue's prototype lies.
type Prototype struct {
	Commit string   `json:"commit,omitempty"` // the files that it adds to the base or changes
	Folder string   `json:"folder,omitempty"` // of the base
	Code   []string `json:"code,omitempty"`   // the issue's own code blocks
}

// Tree gathers the prototype's files and no others. It returns "" if the issue gives none.
func (p Prototype) Tree(ctx context.Context, mirror *git.Repo, base string) (string, error) {
	if p.Commit == "" && p.Folder == "" && len(p.Code) == 0 {
		return "", nil
	}
	blocks := map[string][]byte{}
	for i, code := range p.Code {
		blocks[fmt.Sprintf("code-block-%d.txt", i+1)] = []byte(code + "\n")
	}
	tree, err := mirror.WriteTree(ctx, blocks)
	if err != nil || (p.Commit == "" && p.Folder == "") {
		return tree, err
	}

	before, after := tree, base
	if p.Commit != "" {
		after = p.Commit
		if fork, err := mirror.MergeBase(ctx, base, p.Commit); err == nil {
			before = fork
		} else if !errors.Is(err, git.ErrNotFound) {
			return "", err
		}
	}
	changes, err := mirror.Diff(ctx, before, after)
	if err != nil {
		return "", err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool {
		return !c.After.IsFile() || (p.Folder != "" && !strings.HasPrefix(c.Path+"/", p.Folder+"/"))
	})
	switch {
	case len(changes) > 0:
		return mirror.Apply(ctx, tree, changes)
	case p.Folder != "":
		return "", fault.New("`Prototype:` is %s, which is neither a branch nor a folder of the base.", yamlfile.Quote(p.Folder)).
			Then("Correct its name in the issue.")
	}
	return "", fault.New("The prototype adds and changes no file that the base does not already have.").
		Then("If it is merged, give its folder as `Prototype:`.")
}
