package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/fencepost/fencepost/"

var (
	gitHub    = []string{module + "app", module + "webhook", "github.com/google/go-github", "github.com/bradleyfalzon/ghinstallation"}
	models    = []string{module + "runner", "github.com/anthropics", "github.com/openai"}
	databases = []string{module + "internal/store", "database/sql", "github.com/riverqueue", "modernc.org/sqlite"}
	standIns  = []string{module + "internal/standin"}
)

// rules says what each tree of packages may not import, directly or not.
var rules = map[string][][]string{
	"fence":     {gitHub, models, databases, standIns, {module + "templates"}},
	"runner":    {gitHub, databases, standIns},
	"templates": {gitHub, models, databases, standIns},
	"webhook":   {{module + "app"}, models, standIns},
	"app":       {standIns},
	"internal":  {standIns},
	"cmd":       {{"testing", "github.com/getkin/kin-openapi", "github.com/rogpeppe/go-internal", module + "internal/testbed"}},
}

// Beside these, only packages named ...test may, and the rule for cmd keeps those out of the program.
var mayUseStandIns = regexp.MustCompile(`/internal/(standin|demo|bench|endurance)\b`)

func TestDataFlowsOneWay(t *testing.T) {
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := map[string]bool{}
	for line := range strings.Lines(string(output)) {
		words := strings.Fields(line)
		tree, _, _ := strings.Cut(strings.TrimPrefix(words[0], module), "/")
		if strings.HasSuffix(words[0], "test") || mayUseStandIns.MatchString(words[0]) {
			continue
		}
		checked[tree] = true
		for _, forbidden := range rules[tree] {
			for _, prefix := range forbidden {
				for _, imported := range words[1:] {
					if imported == prefix || strings.HasPrefix(imported, prefix+"/") && imported != "database/sql/driver" {
						t.Errorf("%s depends on %s", words[0], imported)
					}
				}
			}
		}
	}
	for tree := range rules {
		if !checked[tree] {
			t.Errorf("there is a rule for %s, but no such package", tree)
		}
	}
}
