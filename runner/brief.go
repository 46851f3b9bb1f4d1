package runner

import (
	"context"
	"errors"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

// guidanceFiles are tried in order. A link is passed over, as one of them is often a link to the other.
var guidanceFiles = []string{"AGENTS.md", "CLAUDE.md"}

func (j *run) writeBrief(ctx context.Context, baseline fence.Baseline) (string, error) {
	data := templates.BriefData{Statement: j.Statement, Baseline: baseline, Writ: j.Writ, Clauses: j.fence.Unchecked(), Commands: j.workspace.TestCommands()}
	if j.Prototype != "" {
		data.Prototype = fence.PrototypeFolder
	}
	for _, name := range guidanceFiles {
		text, err := j.Repo.ReadFile(ctx, j.Base, name)
		if errors.Is(err, git.ErrNotFound) || !j.Writ.Grants.Covers(writ.Read, name) {
			continue
		}
		if err != nil {
			return "", err
		}
		data.GuidanceFile, data.Guidance = name, string(text)
		break
	}
	return templates.Brief(data), nil
}
