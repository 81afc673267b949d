// Command bench measures the docsync program beside agent-doc and git, and
// prints one table. Run it on Linux, from the top of the checkout.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
)

type part struct {
	name, about string
	measure     func(*run)
}

var parts = []part{
	{"peer", "a turn beside agent-doc's (needs pip and cc)", besideAgentDoc},
	{"git", "a turn in 160 KB beside git commit", besideGit},
	{"size", "a turn in 10 MB beside one in 1 MB", tenTimesTheSize},
	{"age", "the 1,000th turn, and the store's growth", thousandTurns},
	{"idle", "the idle daemon", idleDaemon},
	{"crowd", "200 documents at once", crowd},
	{"list", "the list of 2,000 conversations", listMany},
	{"changes", "the look at the work tree beside git status, in up to 100,000 files", lookAtTheTree},
	{"agents", "a later turn with each real agent (needs micromamba and 1.6 GB)", realAgents},
	{"editor", "a line's way to an editor", goBenchmark("./cmd/docsync", "LineToEditor", "200x")},
	{"keystroke", "a keystroke's cost to the daemon", goBenchmark("./cmd/docsync", "Keystroke", "2000x")},
	{"many", "status and new names among many conversations", goBenchmark("./internal/engine", "ManyConversations", "3x")},
	{"paths", "completing a path in 1,000 and 100,000 files", goBenchmark("./internal/mention", "Paths", "3x")},
	{"growth", "long streams and many patch openers", goBenchmark("./internal/engine", "GrowthOf.*", "1x")},
	{"store", "the store after 300 and 3,000 turns", goBenchmark("./internal/store", "GrowthOfTheStore", "1x")},
	{"closeout", "gitclose beside git commit", goBenchmark("./gitclose", "Closeout", "51x")},
	{"watchman", "the watcher beside Watchman (needs watchman)", goBenchmark("./watcher", "BesideWatchman", "1x")},
	{"saves", "events for real editors' saves (needs vim and nvim)", goBenchmark("./watcher", "RealSaves", "100x")},
}

func main() {
	program := flag.String("program", "", "the docsync to measure (default: build this checkout)")
	only := flag.String("only", "", "the parts to run, with commas between (default: all)")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: go run ./bench [flags]\n\nIt exits with 1 if a part fails or a target is missed.")
		flag.PrintDefaults()
		fmt.Fprintln(os.Stderr, "\nParts:")
		for _, p := range parts {
			fmt.Fprintf(os.Stderr, "  %-9s %s\n", p.name, p.about)
		}
	}
	flag.Parse()
	chosen, known := choose(*only)
	if !known || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "bench: name parts with -only; -help lists them")
		os.Exit(2)
	}
	if err := measure(*program, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func choose(names string) (chosen []part, known bool) {
	if names == "" {
		return parts, true
	}
	for name := range strings.SplitSeq(names, ",") {
		n := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if n < 0 {
			return nil, false
		}
		chosen = append(chosen, parts[n])
	}
	return chosen, true
}

func measure(program string, chosen []part) error {
	if runtime.GOOS != "linux" {
		return errors.New("it reads processor time and memory from /proc, so run it on Linux")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if program == "" {
		program = filepath.Join(dir, "docsync")
		build := exec.CommandContext(ctx, "go", "build", "-o", program, "./cmd/docsync")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := build.Run(); err != nil {
			return fmt.Errorf("building ./cmd/docsync: %w", err)
		}
	} else if program, err = filepath.Abs(program); err != nil {
		return err
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "part\tmeasure\tdocsync\tbeside\tratio\ttarget\tload")
	var failures error
	for _, p := range chosen {
		fmt.Fprintf(os.Stderr, "measuring %s\n", p.about)
		r := &run{ctx: ctx, program: program, dir: dir}
		if err := r.try(p.measure); err != nil {
			r.add(row{what: "failed; see below"})
			failures = errors.Join(failures, fmt.Errorf("%s: %w", p.name, err))
		} else if r.missed {
			failures = errors.Join(failures, fmt.Errorf("%s: a target is missed", p.name))
		}
		averages, _ := os.ReadFile("/proc/loadavg")
		load, _, _ := strings.Cut(string(averages), " ")
		for _, row := range r.rows {
			fmt.Fprintln(table, strings.Join([]string{p.name, row.what, row.ours, row.beside, row.ratio, row.target, load}, "\t"))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return failures
}
