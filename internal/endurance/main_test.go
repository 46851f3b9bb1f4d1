package endurance

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/fencepost/fencepost/internal/store/postgrestest"
)

var (
	seed       = flag.Uint64("seed", 1, "decides when servers are killed and which requests fail")
	kills      = flag.Int("kills", 4, "how often the server is killed")
	sharedJobs = flag.Int("shared-jobs", 4, "how many jobs three workers share")
	jobsInARow = flag.Int("jobs-in-a-row", 2, "how many jobs one server runs")
	binary     = flag.String("binary", "", "the absolute path of the fencepost to test; by default one is built")

	postgres postgrestest.Server
)

func TestMain(m *testing.M) {
	defer postgres.Stop()
	if flag.Parse(); *binary == "" {
		dir := must(os.MkdirTemp("", "fencepost-binary-"))
		defer func() { _ = os.RemoveAll(dir) }()
		*binary = filepath.Join(dir, "fencepost")
		build(*binary)
	}
	m.Run()
}

// build only has to link: with the race detector if the tests have it, it uses the packages that were compiled for them.
func build(file string) {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-s -w", "-buildvcs=false", "-o", file, "../../cmd/fencepost")
	cmd.Env = append(os.Environ(), "GOFLAGS="+os.Getenv("QUICK_BUILD")) // as the Makefile compiled them
	if output, err := cmd.CombinedOutput(); err != nil {
		panic(string(output))
	}
}

// must is for setting a scene, where an error is a bug in the test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
