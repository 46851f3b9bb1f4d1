package java

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

type jdk struct {
	home    string
	version string
	major   int
}

var (
	releaseLine  = regexp.MustCompile(`(?m)^(?:JAVA_VERSION="|javac )([^"\s]+)`)
	firstVersion = regexp.MustCompile(`(?:^|[^0-9A-Za-z.])(?:1\.)?(\d+)`)
)

// majorOf reads 8 from "1.8.0_402", and 21 from "21.0.2-tem" or "openjdk64-21". It gives 0 for no version.
func majorOf(version string) int {
	match := firstVersion.FindStringSubmatch(version)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(match[1])
	return major
}

// homeOf returns the folder above the bin that a program really lies in, or "".
func homeOf(program string) string {
	found, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	found, _ = filepath.EvalSymlinks(found)
	return filepath.Dir(filepath.Dir(found))
}

// installed returns the folders that hold a file, among those that patterns match.
func installed(holding string, patterns ...string) []string {
	var homes []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		for _, home := range found {
			home, _ = filepath.EvalSymlinks(home)
			if _, err := os.Stat(filepath.Join(home, holding)); err == nil && filepath.IsAbs(home) {
				homes = append(homes, home)
			}
		}
	}
	return homes
}

// managed returns where version managers keep a tool.
func managed(tool string) []string {
	home, _ := os.UserHomeDir()
	return []string{home + "/.sdkman/candidates/" + tool + "/*", home + "/.asdf/installs/" + tool + "/*", home + "/.local/share/mise/installs/" + tool + "/*"}
}

// installedJDKs lists the operator's default first.
func installedJDKs(ctx context.Context) []jdk {
	home, _ := os.UserHomeDir()
	toolchains, _ := os.ReadFile(home + "/.m2/toolchains.xml")
	listed, _ := parseXML(toolchains)
	environments, _ := os.ReadFile(home + "/.conda/environments.txt")
	patterns := slices.Concat(
		[]string{os.Getenv("JAVA_HOME"), homeOf("javac"), "/usr/lib/jvm/*", "/opt/java/*", home + "/.jenv/versions/*", home + "/.jdks/*"},
		managed("java"), listed.texts("toolchain/configuration/jdkHome"), strings.Split(string(environments), "\n"))
	var found []jdk
	for _, folder := range installed("bin/javac", patterns...) {
		javac := filepath.Join(folder, "bin", "javac")
		home := homeOf(javac)
		release, err := os.ReadFile(filepath.Join(home, "release"))
		if err != nil {
			release, _ = exec.CommandContext(ctx, javac, "-version").CombinedOutput() //nolint:gosec // the operator has installed it
		}
		if match := releaseLine.FindSubmatch(release); match != nil {
			found = append(found, jdk{home, string(match[1]), majorOf(string(match[1]))})
		}
	}
	return found
}

func installedMaven() (string, error) {
	homes := installed("bin/m2.conf", append([]string{homeOf("mvn"), os.Getenv("MAVEN_HOME"), os.Getenv("M2_HOME")}, managed("maven")...)...)
	if len(homes) == 0 {
		return "", fault.New("This repository builds with Maven, and the host has no `mvn` on its PATH.").Then("Install Maven 3.6 or newer on the host.")
	}
	return homes[0], nil
}
