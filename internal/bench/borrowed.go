package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The rows here come from Go benchmarks, which need their packages' test fixtures.

func borrowedTrials() (trials []trial) {
	for _, stack := range []string{"commands", "go", "python"} {
		trials = append(trials, trial{name: "start-" + stack, long: stack != "commands", measure: func(ctx context.Context, b *bench) (rows []row, err error) {
			results, err := goBenchmark(ctx, "./app", "^BenchmarkStart$/^"+stack+"$/^label$", 2*b.runs-1)
			for _, r := range results {
				rows = append(rows, row{
					what: "label to first model call, 10,000 files", ours: seconds(r.metrics["start-s"]), theirs: "git clone " + seconds(r.metrics["clone-s"]),
					figure: r.metrics["x-clone"], unit: "× the time", target: atMost(0.5),
				})
			}
			return rows, err
		}})
	}
	return append(trials, trial{name: "scale", long: true, measure: measureScale})
}

func measureScale(ctx context.Context, _ *bench) (rows []row, err error) {
	results, err := goBenchmark(ctx, "./fence", "^BenchmarkScale$", 1)
	for _, r := range results {
		whole, growth := r.metrics["whole-s"], r.metrics["x-tenth"]
		rows = append(rows,
			row{what: r.name, ours: seconds(whole), theirs: "a tenth of it " + seconds(whole/growth), figure: growth, unit: "× the time", target: atMost(10)},
			row{what: r.name + ", allocated", theirs: "a tenth of it", figure: r.metrics["x-tenth-allocated"], unit: "× the memory", target: atMost(10)})
	}
	return rows, err
}

type benchmarkResult struct {
	name    string // of the sub-benchmark
	metrics map[string]float64
}

var resultLine = regexp.MustCompile(`(?m)^Benchmark\w+/(\S+?)(?:-\d+)?\s+\d+((?:\s+[\d.]+ \S+)+)$`)

func goBenchmark(ctx context.Context, pkg, pattern string, runs int) (results []benchmarkResult, err error) {
	output, err := shell{}.run(ctx, "go", "test", pkg, "-vet=off", "-timeout=1h", "-run=^$", "-bench="+pattern, fmt.Sprintf("-benchtime=%dx", runs))
	if err != nil {
		return nil, err
	}
	for _, match := range resultLine.FindAllStringSubmatch(output, -1) {
		r, fields := benchmarkResult{match[1], map[string]float64{}}, strings.Fields(match[2])
		for i := 0; i < len(fields); i += 2 {
			if r.metrics[fields[i+1]], err = strconv.ParseFloat(fields[i], 64); err != nil {
				return nil, err
			}
		}
		results = append(results, r)
	}
	if len(results) == 0 {
		return nil, fmt.Errorf("%s has no benchmark that matches %s:\n%s", pkg, pattern, output)
	}
	return results, nil
}
