package main

import (
	"fmt"
	"os/exec"
	"strings"
)

// goBenchmark returns the part that runs one of the packages' own benchmarks,
// with a row for each figure that it reports.
func goBenchmark(pkg, name, times string) func(*run) {
	return func(r *run) {
		// Only -v makes a skipped benchmark say why.
		out, err := exec.CommandContext(r.ctx, "go", "test", pkg, "-v", "-run", "^$", "-bench", "^Benchmark"+name+"$", "-benchtime", times, "-timeout", "30m").CombinedOutput()
		if r.rows = benchmarkRows(string(out)); err != nil || len(r.rows) == 0 {
			must(fmt.Errorf("the benchmark %s in %s failed or gave no figures:\n%s", name, pkg, out))
		}
	}
}

// benchmarkRows reads lines such as "BenchmarkCloseout/100-2  51  27 gitclose-ms  11 git-ms".
func benchmarkRows(output string) (rows []row) {
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		if len(fields) < 4 || !strings.HasPrefix(fields[0], "Benchmark") {
			continue
		}
		name := strings.TrimPrefix(fields[0], "Benchmark")
		if cores := strings.TrimRight(name, "0123456789"); strings.HasSuffix(cores, "-") {
			name = strings.TrimSuffix(cores, "-")
		}
		for n := 2; n+1 < len(fields); n += 2 {
			rows = append(rows, row{what: name + " " + fields[n+1], ours: fields[n]})
		}
	}
	return rows
}
