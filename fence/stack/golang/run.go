package golang

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// maxPattern keeps -test.run below the kernel's limit on one argument.
const maxPattern = 120 << 10

func (b *build) Run(ctx context.Context, unit stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	if output, failed := b.errors[unit.Name]; failed {
		return stack.Process{Unbuilt: true, Output: output}, nil
	}
	k := b.project.packages[unit.Name]
	receipts, err := os.CreateTemp(b.dir, "receipts-")
	if err != nil {
		return stack.Process{}, err
	}
	defer func() { _ = receipts.Close() }()

	program := "/fencepost/go/bin/" + path.Base(k.importPath) + ".test"
	args := []string{program, "-test.v=test2json", "-test.paniconexit0"}
	if only != nil {
		args = append(args, "-test.run="+runPattern(only))
	}
	claims := map[string]string{}
	reader := newReportReader(unit, "Test"+b.sign("canary")[:16], func(event stack.Event) {
		if event.Case == "" && (event.Status == stack.Passed || event.Status == stack.Skipped) {
			claims[b.sign(string(event.Status)+" "+event.Test)] = event.Test
		}
		report(event)
	})
	spec := sandbox.Spec{
		Args: args, Dir: k.dir, Env: k.module.env, Stdout: reader, Stderr: reader,
		Mounts: []sandbox.Mount{
			{Source: b.binary(k), Target: program},
			{Source: receipts.Name(), Target: "/fencepost/go/receipts", Writable: true},
		},
	}
	if k.runsGo {
		if err := b.lendLibrary(&spec); err != nil {
			return stack.Process{}, err
		}
	}
	result, err := b.project.host.RunTests(ctx, b.checkout, spec)
	if err != nil {
		return stack.Process{}, err
	}
	process := reader.finish(result)
	process.Forged = unreceipted(claims, receipts)
	return process, nil
}

func runPattern(tests []string) string {
	pattern := []byte("^(" + canaryHost)
	for _, test := range tests {
		if len(pattern)+len(test) < maxPattern {
			pattern = append(pattern, "|"+regexp.QuoteMeta(test)...)
		}
	}
	return string(pattern) + ")$"
}

// sign is the host's side of the witness's function of the same name.
func (b *build) sign(claim string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(claim+" "+b.key)))
}

// unreceipted words the reports, given by their receipts, that the witness did not sign.
func unreceipted(claims map[string]string, receipts *os.File) string {
	for lines := bufio.NewScanner(receipts); len(claims) > 0 && lines.Scan(); {
		delete(claims, lines.Text())
	}
	var tests []string
	for _, test := range claims {
		tests = append(tests, test)
	}
	if len(tests) == 0 {
		return ""
	}
	slices.Sort(tests)
	return "a result was printed that the test itself did not reach: " + strings.Join(tests[:min(len(tests), 5)], ", ")
}
