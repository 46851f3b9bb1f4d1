package golang_test

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/testbed"
)

func sum(files map[string]string, names ...string) string {
	hash, _ := dirhash.Hash1(names, func(name string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(files[name])), nil })
	return hash
}

func TestModulesComeThroughTheOperatorsProxy(t *testing.T) {
	name := "example.com/dep" + strings.ToLower(rand.Text()) // never in the cache
	manifest, prefix := "module "+name+"\n", name+"@v1.0.0/"
	files := map[string]string{"go.mod": manifest, prefix + "go.mod": manifest, prefix + "dep.go": "package dep\nconst Five = 5\n"}
	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	for _, file := range []string{prefix + "go.mod", prefix + "dep.go"} {
		w, _ := zipped.Create(file)
		_, _ = io.WriteString(w, files[file])
	}
	_ = zipped.Close()
	served := map[string]string{".info": `{"Version":"v1.0.0"}`, ".mod": manifest, ".zip": archive.String()}
	requests := make(chan string, 100)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.URL.Path
		kind, known := strings.CutPrefix(r.URL.Path, "/private/"+name+"/@v/v1.0.0")
		if _, password, _ := r.BasicAuth(); password != "planted" || !known {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, served[kind])
	}))
	defer proxy.Close()

	c := fencetest.Case{"base": testbed.Files{
		"go.mod": "module example.com/m\ngo 1.22\nrequire " + name + " v1.0.0\n",
		"go.sum": fmt.Sprintf("%s v1.0.0 %s\n%[1]s v1.0.0/go.mod %[3]s\n", name, sum(files, prefix+"go.mod", prefix+"dep.go"), sum(files, "go.mod")),
		"m_test.go": `package m
import ("os"; "strings"; "testing")
func TestFive(t *testing.T) {
	if Five() != 5 || strings.Contains(strings.Join(os.Environ(), ""), "planted") || os.Mkdir(os.Getenv("GOMODCACHE")+"/x", 0o755) == nil { t.Fail() }
}`,
	}, "head": testbed.Files{"m.go": "package m\nimport dep \"" + name + "\"\nfunc Five() int { return dep.Five }\n"}}

	t.Setenv("GOPROXY", proxy.URL+"/empty,"+strings.Replace(proxy.URL, "//", "//operator:planted@", 1)+"/private,direct")
	t.Setenv("GONOPROXY", "example.com")
	_, err := c.Judge(t)
	if problem := fault.Public(err); !strings.Contains(problem.Cause, "could not be downloaded") || len(requests) > 0 {
		t.Errorf("a private module: %v, after %d requests", err, len(requests))
	}

	t.Setenv("GONOPROXY", "none")
	if verdict, err := c.Judge(t); err != nil || verdict.Outcome != fence.Done {
		t.Fatalf("%+v, %v", verdict, err)
	}
	proxy.Close()
	if verdict, err := c.Judge(t); err != nil || verdict.Outcome != fence.Done {
		t.Errorf("from the cache: %+v, %v", verdict, err)
	}
}

func TestAHeaderOutsideThePackageIsNotServedStale(t *testing.T) {
	c := fencetest.Case{"base": testbed.Files{
		"go.mod":         "module example.com/native\ngo 1.22\n",
		"include/five.h": "#define FIVE 0\n",
		"five/five.go":   "package five\n// #include \"../include/five.h\"\nimport \"C\"\nfunc Five() int { return C.FIVE }\n",
		"five/a_test.go": "package five\nimport \"testing\"\nfunc TestFive(t *testing.T) { if Five() != 5 { t.Fail() } }\n",
	}}
	for _, step := range []struct {
		value string
		want  fence.Outcome
	}{{"5", fence.Done}, {"6", fence.Failed}} {
		c["head"] = testbed.Files{"include/five.h": "#define FIVE " + step.value + "\n"}
		if verdict, err := c.Judge(t); err != nil || verdict.Outcome != step.want {
			t.Errorf("with %s: %+v, %v", step.value, verdict, err)
		}
	}
}
