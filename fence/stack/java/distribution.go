package java

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"github.com/fencepost/fencepost/fence/stack/registry"
)

// recentMaven stands in for an installed Maven older than 3.9. Debian's and Ubuntu's
// are: many plugins refuse them, and their default Surefire finds no JUnit 5 test.
const recentMaven = "3.9.11"

var recentVersion = regexp.MustCompile(`(?m)^version=3\.(9|\d\d)\.`)

// wrapperVersion finds the version of Maven that a wrapper names, from 3.6 on.
var wrapperVersion = regexp.MustCompile(`(?m)^\s*distributionUrl\b.*/apache-maven-(3\.(?:[6-9]|\d\d)\.\d+)-bin\.`)

// maxDistribution is several times the size of Maven's archive.
const maxDistribution = 64 << 20

var errNotServed = errors.New("the operator's repositories do not serve that version of Maven")

// chooseMaven returns the Maven that the repository's wrapper names, or with no wrapper a recent one.
// It comes from the operator's repositories, never from the wrapper's own address. Failing that, the installed one will do.
func (p *project) chooseMaven(ctx context.Context, proxy registry.Proxy, installed string) (string, error) {
	name := path.Join(p.tops()[0].dir, ".mvn/wrapper/maven-wrapper.properties")
	texts, err := p.source.Read(ctx, name)
	if err != nil {
		return "", err
	}
	version := recentMaven
	if match := wrapperVersion.FindSubmatch(texts[name]); match != nil {
		version = string(match[1])
	} else if recentVersion.Match(fromLibrary(installed, "maven-core", "org/apache/maven/messages/build.properties")) {
		return installed, nil
	}
	dir, err := p.host.Install("java-maven", version, func(into string) error {
		p.host.Progress("Downloading Maven " + version)
		for _, upstream := range proxy.Upstreams {
			address := fmt.Sprintf("%s/org/apache/maven/apache-maven/%s/apache-maven-%[2]s-bin.zip", upstream, version)
			if archive, err := downloadZip(ctx, proxy.Client, address); err == nil {
				return os.CopyFS(into, archive)
			}
		}
		return errNotServed
	})
	if errors.Is(err, errNotServed) {
		return installed, nil
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(filepath.Join(dir, "apache-maven-"+version))
}

func downloadZip(ctx context.Context, client *http.Client, address string) (*zip.Reader, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDistribution))
	if err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(data), int64(len(data)))
}

// fromLibrary returns a file out of one of Maven's own jars, or nil.
func fromLibrary(mavenHome, library, name string) []byte {
	jars, _ := filepath.Glob(filepath.Join(mavenHome, "lib", library+"*.jar"))
	for _, file := range jars {
		if jar, err := zip.OpenReader(file); err == nil {
			data, _ := fs.ReadFile(jar, name)
			_ = jar.Close()
			return data
		}
	}
	return nil
}
