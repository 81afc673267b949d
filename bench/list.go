package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// listMany lists conversations that have all come with a clone, and of which some have had a turn since.
func listMany(r *run) {
	const documents, answered, rounds, mostMillis = 2000, 30, 11, 200
	texts := make([]string, documents)
	for n := range texts {
		size := 10_000
		if n%100 == 0 {
			size = 300_000
		}
		texts[n] = strings.Replace(conversation(size), "agent_doc_session: ", fmt.Sprintf("agent_doc_session: %d-", n), 1)
	}
	p := r.newProject(texts...).serve()
	list := func() float64 {
		var spent cost
		out, err := p.execute(&spent, "", p.program, "list")
		must(err)
		if lines := bytes.Count(out, []byte("\n")); lines != documents {
			must(fmt.Errorf("docsync list printed %d lines", lines))
		}
		return spent.elapsed
	}
	turn := func(n int) {
		question, answer := nextTurn()
		p.ask(n, question)
		must(p.answer(new(cost), n, response(answer)))
	}

	r.add(row{what: fmt.Sprintf("a new daemon's first list of %d conversations", documents), ours: figure(list(), "ms")})
	r.add(row{what: "  daemon's peak memory", ours: figure(p.daemon.memory(peak), "MiB")})
	for n := range answered {
		turn(n)
	}
	var unchanged, afterTurn []float64
	for n := range rounds {
		turn(n)
		afterTurn = append(afterTurn, list())
		unchanged = append(unchanged, list())
	}
	addMedian := func(what string, times []float64) {
		median := slices.Sorted(slices.Values(times))[rounds/2]
		r.add(row{what: what, ours: figure(median, "ms"), target: r.atMost(median, mostMillis)})
	}
	addMedian("a later list, with nothing changed", unchanged)
	addMedian("  after a turn", afterTurn)
}
