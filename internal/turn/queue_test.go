package turn

import (
	"slices"
	"strings"
	"testing"
)

// streamingDesk returns a desk with one committed turn, and a second, "How hot?", that has begun to stream.
func streamingDesk(t *testing.T) *desk {
	d := newDesk(t, "- [ ] Preheat\n\n"+document("Which oven?\n"))
	d.answer("Fan.")
	d.must(Closeout{})
	d.ask("How hot?")
	d.must(Respond{Turn: d.open(), Text: "Very\n"})
	return d
}

func (d *desk) enqueue(id string) {
	d.t.Helper()
	d.must(Enqueue{Queued: Queued{ID: id}})
}

// finishTurn answers the active turn to its end, and commits it.
func (d *desk) finishTurn() {
	d.t.Helper()
	d.must(Respond{Turn: d.state.Turn.ID, Offset: len(d.state.Turn.Response), Text: "hot.\n", Final: true})
	d.must(Closeout{})
}

func TestWhatAnEntryTakes(t *testing.T) {
	for name, c := range map[string]struct {
		beforeKey, afterKey func(*desk)
		prompts             []string
		has, lacks          []string // of the entry's commit
	}{
		"changes beside the prompt": {
			beforeKey: func(d *desk) { d.edit("Idle.", "Baking."); d.edit("Fan.", "Gas."); d.edit("[ ]", "[x]"); d.ask("Why?") },
			prompts:   []string{"Why?"}, has: []string{"Baking.", "Gas.", "[x]"}, lacks: []string{"Idle.", "Fan.", "[ ]"}},
		"no change made after the key": {
			beforeKey: func(d *desk) { d.ask("Why?") },
			afterKey: func(d *desk) {
				d.edit("Idle.", "Bak")
				d.edit("Fan.\n", "")
				d.edit("[ ]", "[x]")
				d.ask("<!-- hm -->")
			},
			prompts: []string{"Why?"}, has: []string{"Idle.", "Fan.", "[ ]"}, lacks: []string{"Bak", "hm"}},
		"no half of a change that was changed again": {
			beforeKey: func(d *desk) { d.edit("Idle.", "Baking."); d.ask("Why?") },
			afterKey:  func(d *desk) { d.edit("Baking.", "Baking a") },
			prompts:   []string{"Why?"}, has: []string{"Idle."}, lacks: []string{"Baking"}},
		"a reply on an answer's line": {
			beforeKey: func(d *desk) { d.edit("Fan.", "Fan. Why not gas?") },
			prompts:   []string{"Why not gas?"}, has: []string{"Fan.", "Fan. Why not gas?"}},
		"a deletion alone": {beforeKey: func(d *desk) { d.edit("Idle.\n", "") }, lacks: []string{"Idle."}},
		"a new component": {
			beforeKey: func(d *desk) {
				d.edit("- [ ]", "<!-- agent:log -->\nLit.\n<!-- /agent:log -->\n\n- [ ]")
				d.ask("Why?")
			},
			prompts: []string{"Why?"}, has: []string{"Lit."}},
		"a prompt that a formatter has wrapped": {
			beforeKey: func(d *desk) { d.ask("Why is *that*?") },
			afterKey:  func(d *desk) { d.edit("Why is *that*?", "Why is\n_that_?") },
			prompts:   []string{"Why is\n_that_?"}},
		"a prompt that equals the stream": {beforeKey: func(d *desk) { d.ask("Very\nhot.") }, prompts: []string{"Very\nhot."}},
		"code, above more code": {
			beforeKey: func(d *desk) { d.ask("```\na\n```") },
			afterKey:  func(d *desk) { d.ask("\n```\nb\n```") },
			prompts:   []string{"```\na\n```"}, lacks: []string{"b\n"}},
		"a slash command alone": {
			beforeKey: func(d *desk) { d.edit("Idle.", "Baking."); d.ask("/compact") },
			prompts:   []string{"/compact"}, has: []string{"Idle."}},
	} {
		t.Run(name, func(t *testing.T) {
			d := streamingDesk(t)
			c.beforeKey(d)
			d.enqueue("entry")
			if c.afterKey != nil {
				c.afterKey(d)
			}
			d.ask("And how lo")
			d.finishTurn()
			fx := d.must(Preflight{ID: "entry", Role: FromQueue, About: CommandAlone})
			if got := textsOf(fx.Change.Prompts); fx.Opened != "entry" || !slices.Equal(got, c.prompts) {
				t.Fatalf("turn %q is about %q; the entry's record is %+v", fx.Opened, got, d.turns["entry"].Cut)
			}
			d.finishTurn()
			committed := d.head.Text()
			isCommitted := func(part string) bool { return strings.Contains(committed, part) }
			lacksOne := slices.ContainsFunc(c.has, func(part string) bool { return strings.Count(committed, part) != 1 })
			if lacksOne || slices.ContainsFunc(append(c.lacks, "how lo"), isCommitted) {
				t.Errorf("the commit has\n%s", committed)
			}
		})
	}
}

func TestWhatMakesAQueuedPromptADraftAgain(t *testing.T) {
	for name, change := range map[string]func(*desk){
		"a word more":         func(d *desk) { d.edit("the tests", "the tests in") },
		"a line less":         func(d *desk) { d.edit("that fail.\n", "") },
		"a line between":      func(d *desk) { d.edit("that fail.", "in docs\nthat fail.") },
		"its deletion":        func(d *desk) { d.edit("Delete the tests\nthat fail.\n", "") },
		"a comment around it": func(d *desk) { d.edit("Delete the tests\nthat fail.", "<!--\nDelete the tests\nthat fail.\n-->") },
		"an equal line above": func(d *desk) {
			d.edit("Delete the", "Delete the tests\nthat fail.\n\nDelete the")
			d.edit("that fail.", "that")
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := streamingDesk(t)
			d.ask("Delete the tests\nthat fail.")
			d.enqueue("entry")
			change(d)
			d.finishTurn()
			fx := d.must(Preflight{ID: "entry", Role: FromQueue})
			if fx.Opened != "" || d.state.Queue.Len() > 0 || !d.turns["entry"].WasUnqueued() {
				t.Errorf("a turn opens on %v in\n%s", fx.Change.Prompts, d.file.Text())
			}
		})
	}
}

func TestAnEntryBelowTheClosingMarkerIsAnsweredBelowItself(t *testing.T) {
	d := streamingDesk(t)
	d.edit("<!-- /agent:exchange -->\n", "<!-- /agent:exchange -->\nWhy?\n")
	d.enqueue("entry")
	d.finishTurn()
	d.must(Preflight{ID: "entry", Role: FromQueue})
	d.finishTurn()
	if !d.contains("❯ Why?\n\n### Re:") {
		t.Error(d.file.Text())
	}
}

func TestAnEntryIsNotTakenForTheDraftAboveIt(t *testing.T) {
	d := streamingDesk(t)
	d.ask("go\nslowly")
	d.enqueue("first")
	d.ask("\ngo")
	d.enqueue("second")
	d.edit("slowly", "slow")
	d.finishTurn()
	if fx := d.must(Preflight{ID: "second", Role: FromQueue}); fx.Opened != "" || !d.turns["second"].WasUnqueued() {
		t.Error("its answer would go into the middle of the draft")
	}
}

func TestNothingNewMakesNoEntry(t *testing.T) {
	d := streamingDesk(t)
	d.ask("\n<!-- an aside -->")
	d.enqueue("entry")
	if awaited := d.state.Awaited("entry"); awaited != d.state.Turn.ID {
		t.Errorf("the request waits for %q", awaited)
	}
}

func TestAFailedPromptGoesAheadOfOneThatStartsLikeIt(t *testing.T) {
	d := answeredDesk(t)
	d.ask("go\nfast")
	failing := d.open()
	d.ask("go")
	d.enqueue("queued")
	d.must(Cut{Turn: failing, Why: DaemonEnded()})
	if fx := d.must(Preflight{ID: "queued", Role: FromQueue}); fx.Opened != "" {
		t.Fatal("a paused queue goes on")
	}
	d.enqueue("again")
	for _, entry := range [][2]string{{"again", "go\nfast"}, {"queued", "go"}} {
		fx := d.must(Preflight{ID: entry[0], Role: FromQueue})
		if got := textsOf(fx.Change.Prompts); !slices.Equal(got, entry[1:]) {
			t.Fatalf("%s is about %q", entry[0], got)
		}
		d.finishTurn()
	}
}

func TestAnotherVersionEndsTheQueue(t *testing.T) {
	d := streamingDesk(t)
	d.ask("Why?")
	d.enqueue("entry")
	d.finishTurn()
	d.checkout(document("❯ Hobs?\n\n### Re: hobs\n\nGas.\n\n<!-- agent:boundary:abcdef12 -->\nWhy?\n"))
	if fx := d.must(Preflight{ID: "entry", Role: FromQueue}); fx.Opened != "" || d.turns["entry"].Cut == nil {
		t.Errorf("the entry opens in another conversation: %+v", d.turns["entry"])
	}
}

func TestAnInterruptionSparesAWholeResponse(t *testing.T) {
	d := streamingDesk(t)
	d.queue(Respond{Turn: d.state.Turn.ID, Offset: len("Very\n"), Text: "hot.\n", Final: true})
	d.must(Interrupt{Turn: d.state.Turn.ID})
	if d.state.Turn.Phase != Written || d.contains("cut short") {
		t.Errorf("the turn is %s:\n%s", d.state.Turn.Phase, d.file.Text())
	}
}
