package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// TinyRoot assembles a root filesystem in dir from some of the host's programs and their libraries.
func TinyRoot(t testing.TB, dir string, programs ...string) {
	t.Helper()
	copyTo := func(from, to string) {
		// Another program does the writing: a file that this process has had open for writing may be too busy to execute.
		if output, err := exec.Command("install", "-D", from, filepath.Join(dir, to)).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	for _, name := range programs {
		program, err := exec.LookPath(name)
		if err != nil {
			t.Fatal(err)
		}
		copyTo(program, "usr/bin/"+name)
		libraries, err := exec.Command("ldd", program).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1) {
			copyTo(library, library)
		}
	}
	if err := os.Symlink("usr/bin", filepath.Join(dir, "bin")); err != nil {
		t.Fatal(err)
	}
}
