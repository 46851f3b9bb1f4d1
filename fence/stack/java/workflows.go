package java

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// workflowJob is as much of a job of GitHub Actions as says which JDKs it runs on.
type workflowJob struct {
	Strategy struct{ Matrix map[string]yaml.Node }
	Steps    []struct {
		Run  string
		With struct {
			Version string `yaml:"java-version"`
		}
	}
}

var (
	testingCommand = regexp.MustCompile(`(?s)\bmvnw?\b.*\b(test|package|verify|install)\b|\bmvnw?( +-\S+)*\s*$`)
	skipsTests     = regexp.MustCompile(`skipTests|test\.skip`)
	matrixValue    = regexp.MustCompile(`^\$\{\{\s*matrix\.([\w-]+)\s*}}$`)
)

// testedJDKs returns the major versions on which the repository's workflows run Maven's tests.
func (p *project) testedJDKs(ctx context.Context) ([]int, error) {
	texts, err := p.source.Read(ctx, p.source.Files(func(name string) bool { return path.Dir(name) == ".github/workflows" })...)
	var majors []int
	for _, text := range texts {
		var workflow struct{ Jobs map[string]workflowJob }
		_ = yaml.Unmarshal(text, &workflow) // what cannot be read names no JDK
		for _, job := range workflow.Jobs {
			for _, version := range job.testedVersions() {
				majors = append(majors, majorOf(version))
			}
		}
	}
	return majors, err
}

func (job workflowJob) testedVersions() []string {
	var current, tested []string
	for _, step := range job.Steps {
		// Of several JDKs, the last becomes the default.
		if lines := strings.Split(strings.TrimSpace(step.With.Version), "\n"); lines[0] != "" {
			current = job.valuesOf(strings.TrimSpace(lines[len(lines)-1]))
		}
		if testingCommand.MatchString(step.Run) && !skipsTests.MatchString(step.Run) {
			tested = slices.Concat(tested, current)
		}
	}
	return tested
}

func (job workflowJob) valuesOf(version string) []string {
	match := matrixValue.FindStringSubmatch(version)
	if match == nil {
		return []string{version}
	}
	var values []string
	var included []map[string]string
	listed, include := job.Strategy.Matrix[match[1]], job.Strategy.Matrix["include"]
	// An expression in the place of either list names no JDK.
	_, _ = listed.Decode(&values), include.Decode(&included)
	for _, row := range included {
		values = append(values, row[match[1]])
	}
	return values
}
