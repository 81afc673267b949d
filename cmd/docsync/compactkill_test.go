//go:build unix

package main

import (
	"fmt"
	"strings"
)

// withThreeTurns commits a doc.md whose answers are "One.", "Two." and "Three.", and types a draft into it.
func withThreeTurns(p *project) {
	turns := ""
	for _, answer := range []string{"One.", "Two.", "Three."} {
		turns += "❯ And?\n\n### Re: it\n\n" + answer + "\n\n"
	}
	p.write("doc.md", conversation(turns+"<!-- agent:boundary:1 -->\n"))
	p.git("add", ".")
	p.git("commit", "-qm", "Start")
	p.ask("doc.md", "typed")
}

// compacting is a trial of a compaction that makes the archive, or of a later one that adds to it.
func compacting(isFirst bool) func(*project) trial {
	return func(p *project) trial {
		withThreeTurns(p)
		commits, moved := 2, "2"
		if !isFirst {
			p.must("", "compact", "doc.md", "--keep", "2", "--summary", "First.")
			commits, moved = 3, "1"
		}
		return trial{args: []string{"compact", "doc.md", "--keep", "1", "--summary", "In short."}, check: func(r reply) {
			p.wantFailure(r, "")
			p.expectOnce(p.read("doc.archive.md")+p.read("doc.md"), "One.", "Two.", "Three.", "In short.", "typed")
			p.expectOnce(p.git("show", "HEAD:doc.archive.md", "HEAD:doc.md"), "One.", "Two.", "Three.", "In short.")
			p.expectOnce(p.read("doc.archive.md"), "One.", "Two.")
			head := strings.TrimSpace(p.git("rev-parse", "HEAD"))
			if r.get("moved") != moved || r.get("commit") != head || p.git("rev-list", "--count", "HEAD") != fmt.Sprintln(commits) {
				p.t.Fatalf("%v\n%s", r.fields, p.git("log", "--stat"))
			}
			if changed := p.git("status", "--porcelain"); changed != " M doc.md\n" || p.committed("typed") {
				p.t.Fatal(changed)
			}
		}}
	}
}

func forking(p *project) trial {
	withThreeTurns(p)
	return trial{args: []string{"fork", "doc.md", "new.md"}, check: func(r reply) {
		p.wantFailure(r, "")
		p.expectOnce(p.read("new.md"), "One.", "Two.", "Three.")
		p.wantCount(p.must("", "diff", "new.md").get("no_changes"), "true", 1)
		if stray := p.git("ls-files", "--others"); stray != "new.md\n" {
			p.t.Fatal(stray)
		}
	}}
}
