package main

import "fmt"

func besideGit(r *run) {
	p := r.newProject(conversation(160_000), conversation(160_000)).serve()
	costs := inTurns(51, p.warm(), side{step: func(spent *cost) {
		question, answer := nextTurn()
		p.ask(1, question+answer)
		_, err := p.execute(spent, "", "git", "commit", "-qm", "Answer", "--", p.document(1))
		must(err)
	}})
	r.compare("a turn in 160 KB, beside git commit", "ms", costs[0].elapsed, costs[1].elapsed, 3.5)
	r.compare("  processor time", "ms", costs[0].cpu, costs[1].cpu, 0)
}

func tenTimesTheSize(r *run) {
	large, small := r.newProject(conversation(10_000_000)).serve(), r.newProject(conversation(1_000_000)).serve()
	first := inTurns(1, side{large.daemon, large.turn}, side{small.daemon, small.turn})
	costs := inTurns(9, side{large.daemon, large.turn}, side{small.daemon, small.turn})
	r.compare("a turn in 10 MB, beside 1 MB", "ms", costs[0].elapsed, costs[1].elapsed, 12)
	r.compare("  processor time", "ms", costs[0].cpu, costs[1].cpu, 12)
	r.compare("  daemon's peak memory", "MiB", large.daemon.memory(peak), small.daemon.memory(peak), 12)
	r.compare("  the first turn, once", "ms", first[0].elapsed, first[1].elapsed, 0)
	r.rest("  daemon's memory, idle afterwards", large.daemon)
}

func thousandTurns(r *run) {
	const age, rounds = 1000, 31
	// The margin is for noise: two equal sides differ by up to a tenth.
	const sizeExplains = 1.2
	old := r.newProject(conversation(0)).serve()
	for range age {
		old.turn(new(cost))
	}
	fresh := r.newProject(old.read(0)).serve()
	costs := inTurns(rounds, old.warm(), fresh.warm())
	size := float64(len(old.read(0)))
	r.compare(fmt.Sprintf("turn 1,000, beside a new store's in the same %.0f KB", size/1000), "ms", costs[0].elapsed, costs[1].elapsed, sizeExplains)
	r.compare("  processor time", "ms", costs[0].cpu, costs[1].cpu, 0)
	r.compare("  daemon's peak memory", "MiB", old.daemon.memory(peak), fresh.daemon.memory(peak), 0)
	// The document grew evenly from nothing, so the mean copy is half of the last.
	r.compare("store's growth a turn, beside a copy", "KB", old.storeBytes()/(age+1+rounds)/1000, size/2/1000, 0.1)
}
