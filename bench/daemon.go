package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

// rest leaves a daemon alone, and adds a row for the memory that it then holds.
func (r *run) rest(what string, daemon process) {
	const pause, mostMiB = 35 * time.Second, 30 // it lets go of a document within 30 seconds
	before := daemon.cpu()
	select {
	case <-time.After(pause):
	case <-r.ctx.Done():
		must(r.ctx.Err())
	}
	held := daemon.memory(resident)
	r.add(row{what: what, ours: figure(held, "MiB"), target: r.atMost(held, mostMiB)})
	r.add(row{what: "  without the program's file", ours: figure(daemon.memory(private), "MiB")})
	r.add(row{what: "  its share of a core meanwhile", ours: fmt.Sprintf("%.2f%%", 100*(daemon.cpu()-before)/millis(pause))})
}

func idleDaemon(r *run) {
	p := r.newProject(conversation(160_000)).serve()
	for range 20 {
		p.turn(new(cost))
	}
	r.rest("daemon's memory, idle after 20 turns in 160 KB", p.daemon)
}

func crowd(r *run) {
	const documents, rounds = 200, 3
	texts := make([]string, documents)
	for n := range texts {
		texts[n] = conversation(2000)
	}
	p := r.newProject(texts...).serve()
	var failures []error
	costs := inTurns(rounds, side{p.daemon, func(spent *cost) { failures = append(failures, p.answerAll(spent, documents)...) }})
	if len(failures) > 0 {
		fmt.Fprintln(os.Stderr, errors.Join(failures[:min(len(failures), 3)]...))
	} else if commits := number(p.git("rev-list", "--count", "HEAD")); commits != 1+documents*rounds || p.git("status", "--porcelain") != "" {
		must(fmt.Errorf("%d turns left %v commits and this status: %s", documents*rounds, commits-1, p.git("status", "--porcelain")))
	}
	r.add(row{what: fmt.Sprintf("errors in %d rounds of %d documents at once", rounds, documents), ours: fmt.Sprint(len(failures)), target: r.atMost(float64(len(failures)), 0)})
	r.add(row{what: "  a round", ours: figure(costs[0].elapsed, "ms")})
	r.add(row{what: "  processor time", ours: figure(costs[0].cpu, "ms")})
	r.add(row{what: "  daemon's peak memory", ours: figure(p.daemon.memory(peak), "MiB")})
	r.rest("  daemon's memory, idle afterwards", p.daemon)
}

// answerAll takes a turn in every document at once, and returns what went wrong.
func (p *project) answerAll(spent *cost, documents int) (failures []error) {
	answers, costs, errs := make([]string, documents), make([]cost, documents), make([]error, documents)
	for n := range documents {
		var question string
		question, answers[n] = nextTurn()
		p.ask(n, question)
	}
	var all sync.WaitGroup
	start := time.Now()
	for n := range documents {
		all.Go(func() { errs[n] = p.answer(&costs[n], n, response(answers[n])) })
	}
	all.Wait()
	spent.elapsed += millis(time.Since(start))
	for n, err := range errs {
		spent.cpu += costs[n].cpu
		if err != nil {
			failures = append(failures, err)
		} else if strings.Count(p.read(n), answers[n]) != 1 {
			failures = append(failures, fmt.Errorf("%s does not hold its answer once", p.document(n)))
		}
	}
	return failures
}
