package hub

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

// updateHook lets an App bring a workflow to a ref only as some branch already has it.
// A new ref is measured against the default branch, so an old commit can be refused too.
const updateHook = `#!/bin/sh
[ -n "$HUB_GUARD_WORKFLOWS" ] || exit 0
case $3 in *[!0]*) ;; *) exit 0 ;; esac
case $2 in *[!0]*) before=$2 ;; *) before=HEAD ;; esac
changed=$(git diff-tree -r --diff-filter=d "$before" "$3" -- .github/workflows)
[ -n "$changed" ] || exit 0
echo "$changed" | while read -r _ _ _ blob _ file; do
  git for-each-ref --format="%(objectname):$file" refs/heads | git cat-file --batch-check | grep -q "^$blob" && continue
  echo "refusing to allow a GitHub App to create or update workflow \` + "`$file\\` without \\`workflows\\`" + ` permission" >&2
  exit 1
done
`

func (c *caller) lacksWorkflows() bool {
	return c.grant != nil && c.grant.permissions[scopeWorkflows] != "write"
}

func (h *Hub) hooksDir() string { return filepath.Join(h.options.Dir, "hooks") }

func (h *Hub) installUpdateHook() error {
	if err := os.MkdirAll(h.hooksDir(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(h.hooksDir(), "update"), []byte(updateHook), 0o700) //nolint:gosec // git runs it
}

// guardWorkflows holds a REST call to the same rule as a push.
func (c *call) guardWorkflows(move refMove) error {
	if !c.caller.lacksWorkflows() {
		return nil
	}
	hook := exec.Command("/bin/sh", "-c", updateHook, "update", move.ref, move.before, move.after)
	hook.Env = append(c.hub.gitEnv(), "GIT_DIR="+c.repo.GitDir(), "HUB_GUARD_WORKFLOWS=1")
	if hook.Run() != nil {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return nil
}
