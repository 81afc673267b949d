package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"docsync/internal/changes"
	"docsync/internal/journal"
	"docsync/internal/occupancy"
	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/internal/workspace"
)

const (
	// sizesVariable names other numbers of files, with commas between.
	sizesVariable = "DOCSYNC_BENCH_FILES"
	// earlierVariable names an earlier docsync, to compare a script's turn with.
	earlierVariable = "DOCSYNC_BENCH_EARLIER"
)

func lookAtTheTree(r *run) {
	sizes := os.Getenv(sizesVariable)
	if sizes == "" {
		sizes = "100,10000,100000"
	}
	for size := range strings.SplitSeq(sizes, ",") {
		files, err := strconv.Atoi(size)
		must(err)
		p := r.newProject(conversation(0))
		p.fill(files)
		p.compareLook(files)
		p.compareScriptTurn()
	}
}

// fill commits files, fifty to a folder, and then modifies ten.
func (p *project) fill(files int) {
	const modified = 10
	name := func(n int) string { return filepath.Join(p.root, fmt.Sprintf("src/%d/%d/%d.go", n/2500, n/50, n)) }
	text := func(n int) []byte { return []byte(strings.Repeat(fmt.Sprintf("var number = %d\n", n%100), 100)) }
	// Git reads a file that is as new as the index each time.
	longAgo := time.Now().Add(-time.Hour)
	for n := range files {
		must(os.MkdirAll(filepath.Dir(name(n)), 0o755))
		must(os.WriteFile(name(n), text(n), 0o644))
		must(os.Chtimes(name(n), longAgo, longAgo))
	}
	p.git("add", ".")
	p.git("-c", "gc.auto=0", "commit", "-qm", "Fill")
	for n := range modified {
		must(os.WriteFile(name(n*files/modified), append(text(n), "// Modified.\n"...), 0o644))
	}
}

// compareLook times what a run does between its preflight and its prompt, and again after its answer.
func (p *project) compareLook(files int) {
	tree, err := workspace.Find(p.ctx, p.root, p.env)
	must(err)
	must(os.MkdirAll(tree.StateDir, 0o700))
	kept, err := store.Open(tree.StateDir)
	must(err)
	defer kept.Close()
	tasks := task.NewGroup(must)
	defer tasks.Halt()
	keeper := &changes.Keeper{Tree: tree, Store: kept, Journal: journal.New(kept, tasks.Stop), Tasks: tasks, Occupied: occupancy.New(tree).Occupied}

	var watch *changes.Watch
	turn := changes.Turn{Document: 1, ID: "bench"}
	timed := func(do func()) side {
		return side{step: func(spent *cost) {
			start := time.Now()
			do()
			spent.elapsed = millis(time.Since(start))
		}}
	}
	costs := inTurns(21,
		timed(func() { p.git("status") }),
		timed(func() {
			watch, err = keeper.Begin(p.ctx, turn, "", p.env)
			must(err)
			_, err = keeper.News(turn.Document, "")
			must(err)
		}),
		side{step: func(*cost) { // The agent takes its time.
			_, err := keeper.Show(p.ctx, turn, nil, false, p.env)
			must(err)
		}},
		timed(func() {
			_, err := watch.End(true)
			must(err)
		}))
	status, before, after := costs[0].elapsed, costs[1].elapsed, costs[3].elapsed

	const times, plus = 1.5, 10
	limit, _ := strconv.ParseFloat(fmt.Sprintf("%.1f", times*status+plus), 64)
	p.add(row{what: fmt.Sprintf("the look before a prompt in %d files, beside git status", files),
		ours: figure(before, "ms"), beside: figure(status, "ms"), ratio: fmt.Sprintf("%.3g", before/status), target: p.atMost(before, limit)})
	p.compare("  the look after the answer", "ms", after, status, 0)
}

// compareScriptTurn needs an earlier program, and does nothing without one.
func (p *project) compareScriptTurn() {
	program := os.Getenv(earlierVariable)
	if program == "" {
		return
	}
	// The margin is for noise, as in thousandTurns.
	const noMore = 1.2
	other := &run{ctx: p.ctx, program: program, dir: p.dir}
	earlier := other.newProject(conversation(0))
	must(os.RemoveAll(earlier.root))
	must(os.RemoveAll(filepath.Join(p.root, ".git", "docsync")))
	_, err := p.execute(new(cost), "", "cp", "-a", p.root, earlier.root)
	must(err)
	earlier.git("status")
	earlier.serve()
	p.cleanups = append(p.cleanups, other.cleanups...)
	costs := inTurns(21, p.serve().warm(), earlier.warm())
	p.compare("  a turn from a script, beside the earlier program's", "ms", costs[0].elapsed, costs[1].elapsed, noMore)
}
