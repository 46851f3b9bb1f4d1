// Package doctor checks that a host, and a repository on it, are ready for jobs. It calls no model.
package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/admin"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner"
)

// Finding is the result of one check.
type Finding = admin.Finding

// Host checks the sandbox, the toolchains, each holder, and the App: on the repositories named, or on its own.
func Host(ctx context.Context, operator *config.Operator, on []admin.Repository) []Finding {
	findings := []Finding{checkSandbox(ctx), checkGit(ctx)}
	for _, known := range fence.Stacks() {
		finding := Finding{Subject: known.Name}
		if known.Probe == nil {
			continue
		}
		if finding.Summary = firstLine(ctx, known.Probe); finding.Summary == "" {
			finding.Absent, finding.Summary = true, fmt.Sprintf("no %s on the PATH, so such repositories cannot be judged", known.Probe[0])
		}
		findings = append(findings, finding)
	}
	for _, name := range slices.Sorted(maps.Keys(operator.Holders)) {
		holder := operator.Holders[name]
		findings = append(findings, Finding{
			Subject: "holder " + name,
			Summary: strings.TrimSpace(holder.Harness + " " + holder.Model),
			Err:     runner.CheckHolder(holder),
		})
	}
	_, noDefault := operator.Holder("default")
	if operator.App.ID == 0 && len(on) == 0 {
		if noDefault != nil {
			findings = append(findings, Finding{Subject: "holder default", Absent: true, Summary: "not configured; `run` needs a holder, `check` does not"})
		}
		return append(findings, Finding{Subject: "App", Absent: true, Summary: "not configured; only `serve` needs it, and `setup` registers it"})
	}
	if noDefault != nil {
		findings = append(findings, Finding{Subject: "holder default", Err: noDefault})
	}
	summary, err := admin.Doctor(ctx, operator)
	if findings = append(findings, Finding{Subject: "App", Summary: summary, Err: err}); err != nil {
		return findings
	}
	return slices.Concat(findings, checkKeyMode(operator.App.PrivateKeyFile), []Finding{checkPages(operator)}, admin.DoctorInstallations(ctx, operator, on))
}

func checkPages(operator *config.Operator) Finding {
	if !operator.HasPages() {
		return Finding{Subject: "job pages", Absent: true, Summary: "they need `public_url`, `app.client_id` and `app.client_secret_file`"}
	}
	return Finding{Subject: "job pages", Summary: "configured at " + operator.PublicURL + "/jobs"}
}

func checkKeyMode(path string) []Finding {
	if info, err := os.Stat(path); err != nil || info.Mode()&0o004 == 0 {
		return nil
	}
	return []Finding{{Subject: "App key", Err: fault.New("Every user of this machine can read %s, and act as the App.", path).Then("Run `chmod o= %s`.", path)}}
}

func checkSandbox(ctx context.Context) Finding {
	box, err := sandbox.New(ctx)
	if err != nil {
		return Finding{Subject: "sandbox", Err: err}
	}
	return Finding{Subject: "sandbox", Summary: box.Describe()}
}

func checkGit(ctx context.Context) Finding {
	finding := Finding{Subject: "git", Summary: firstLine(ctx, []string{"git", "version"})}
	if finding.Summary == "" {
		finding.Err = fault.New("`git` is not on the PATH.").Then("Install git.")
	}
	return finding
}

// colours are what Maven prints even into a pipe.
var colours = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func firstLine(ctx context.Context, args []string) string {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = "/"
	output, err := cmd.Output()
	if err != nil {
		return ""
	}
	line, _, _ := strings.Cut(string(output), "\n")
	return colours.ReplaceAllString(line, "")
}
