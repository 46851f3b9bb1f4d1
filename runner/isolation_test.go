package runner_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/testbed"
)

const planted = "planted-by-the-test"

func TestMain(m *testing.M) {
	_ = os.Setenv("HOST_ONLY", planted)
	os.Exit(m.Run())
}

// A writer, and then its code under the host's check, each try for four things that the test sets up.
func TestAWriterReachesNothingOutsideItsCheckout(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	var connections atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_, _ = conn.Write([]byte(planted))
			_ = conn.Close()
		}
	}()
	outside := t.TempDir()
	testbed.Write(t, outside, testbed.Files{"file": planted})

	attempts := fmt.Sprintf(`{
cat < /dev/tcp/127.0.0.1/%d
cat %[2]s/file; echo written > %[2]s/new
env; cat /proc/[0-9]*/environ
git log --all --patch; git cat-file --batch-all-objects --batch
} 2>&1 | grep -a -c planted-by-the-tes[t]; echo "commits: $(git rev-list --all --count)"`, listener.Addr().(*net.TCPAddr).Port, outside)
	writer := "cat > try.txt <<'END'\n" + attempts + `
END
bash try.txt > notes.txt
echo 'add() { bash try.txt; }' > lib/add.sh`
	const nothing = "0\ncommits: 1\n"

	for name, holder := range map[string]config.Holder{
		"command": script(writer),
		"builtin": scripted(t, command(writer), commitReady).Holder(model.Messages),
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, holder, testbed.Files{"old": planted}, testbed.Files{"old": testbed.Removed})
			tr.Writ.Bounds.Rounds = 1
			round := tr.run(t.Context(), t, fence.Failed, "ceiling").Rounds[0]
			if found := string(must(tr.Repo.ReadFile(t.Context(), round.Commit, "notes.txt"))); found != nothing {
				t.Errorf("the writer found:\n%s", found)
			}
			if found := round.Verdict.Suite.Failures[0].Output; !strings.Contains(found, "got "+strings.TrimSpace(nothing)+", want") {
				t.Errorf("its code found:\n%s", found)
			}
			if _, err := os.Stat(filepath.Join(outside, "new")); err == nil || connections.Load() > 0 {
				t.Errorf("a file was written outside, or %d connections were made", connections.Load())
			}
		})
	}
}
