package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
)

func TestSavingKeepsWhatTheFileHolds(t *testing.T) {
	const added = "app:\n  id: 7\n  client_id: \"1.5\"\n"
	for old, want := range map[string]string{
		"":                                     added,
		"# mine\n---\n":                        "# mine\n" + added,
		"\ufeff# mine\r\nworkers: 3 # few\r\n": "# mine\nworkers: 3 # few\n" + added,
		"---\n---\nworkers: 3\n---\n":          "workers: 3\n" + added,
		"app:\nworkers: 3\n":                   added + "workers: 3\n",
		"app: {api_url: x, id: '1'}\n":         "app: {api_url: x, id: 7, client_id: \"1.5\"}\n",
		"app:\n    # ours\n    id: 1 # old\n":  "app:\n  # ours\n  id: 7 # old\n  client_id: \"1.5\"\n",
		"holders:\n  a: &model {harness: command}\n  b: {<<: *model}\n": "holders:\n  a: &model {harness: command}\n  b: {<<: *model}\n" + added,
	} {
		dir := t.TempDir()
		target, link, backup := write(t, filepath.Join(dir, "target"), old), filepath.Join(dir, "link"), filepath.Join(dir, "backup")
		requireEqual(t, os.Symlink(target, link), nil)
		requireEqual(t, config.Save(link, backup, config.Setting{Key: "app.id", Value: 7}, config.Setting{Key: "app.client_id", Value: "1.5"}), nil)
		saved, _ := os.ReadFile(target)
		before, _ := os.ReadFile(backup)
		if string(saved) != want || string(before) != old {
			t.Errorf("%q became %q, want %q; the backup is %q", old, saved, want, before)
		}
	}
}
