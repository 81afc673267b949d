package turn

import (
	"slices"
	"testing"

	"docsync/patch"
)

func findSend(d *desk, live Live) (Send, bool) {
	return FindSend(d.state, live, Inspect(d.state, d.world(), true))
}

func TestFindSend(t *testing.T) {
	for prompt, want := range map[string]bool{
		"Which hob? /send":         true,
		"Which hob?/send":          true,
		"Which hob?\n/send":        true,
		"Which hob?":               false,
		"Run ./send":               false,
		"Which hob? /sender":       false,
		"/send comes first, here.": false,
		"Run this:\n\n    a /send": false,
	} {
		d := answeredDesk(t)
		d.ask(prompt)
		if _, got := findSend(d, d.world().Live); got != want {
			t.Errorf("%q: %v", prompt, got)
		}
	}
}

func TestASendThatIsUnsavedOrWasThereDuringATurnIsNotFound(t *testing.T) {
	d := answeredDesk(t)
	d.ask("Which hob? /send")
	if _, found := findSend(d, Live{Doc: d.file}); found {
		t.Error("an unsaved one is found")
	}
	d.state.Known = d.file
	if _, found := findSend(d, d.world().Live); found {
		t.Error("one that the last write saw is found")
	}
}

func TestObjectionsToASend(t *testing.T) {
	d := answeredDesk(t)
	answered := d.file
	d.ask("Which sink?\n/send")
	another := d.file
	d.edit("Which sink?", "Which hob?")
	typed := func(int) bool { return true }
	for name, c := range map[string]struct {
		facts SendFacts
		typed func(int) bool
		fires bool
	}{
		"the person saved it":            {SendFacts{InGit: []*patch.Document{nil, answered}}, nil, true},
		"git has another bare one":       {SendFacts{InGit: []*patch.Document{another}}, nil, true},
		"git has this one":               {SendFacts{InGit: []*patch.Document{answered, d.file}}, typed, false},
		"the file is a blob":             {SendFacts{IsBlob: true}, typed, false},
		"an agent was at work":           {SendFacts{AgentAtWork: true}, nil, false},
		"but an editor saw it typed":     {SendFacts{AgentAtWork: true}, typed, true},
		"or saw only the /send typed":    {SendFacts{AgentAtWork: true}, func(line int) bool { return d.file.Words(line) == "/send" }, false},
		"and an editor saw it not typed": {SendFacts{AgentAtWork: true}, func(int) bool { return false }, false},
	} {
		send, found := findSend(d, Live{Doc: d.file, OnDisk: true, Typed: c.typed})
		if objection := send.Objection(c.facts); !found || (objection == "") != c.fires {
			t.Errorf("%s: found %v, objection %q", name, found, objection)
		}
	}
}

// The ids are hashed into stored keys, so these values are a released format.
func TestSendIDs(t *testing.T) {
	for exchange, want := range map[string][]SendID{
		"Which oven?\n":          nil,
		"❯ Which oven? /send\n":  nil,
		"Which oven?\n\n/send\n": {{"0 Which oven?", 1}},
		"go /send\n\ngo /send\n": {{"0 go /send", 1}, {"0 go /send", 2}},
		"❯ Why?\n\n### Re: why\n\nBecause.\n\n❯ Marked.\n\ngo /send\n":       {{"1 go /send", 1}},
		"### Re: why\n\nSo.\n\n<!-- agent:boundary:0a1b2c3d -->\ngo /send\n": {{"0a1b2c3d go /send", 1}},
	} {
		if got := SendIDs(patch.Parse(document(exchange))); !slices.Equal(got, want) {
			t.Errorf("%q: %v", exchange, got)
		}
	}
}

func TestWhichSendIsLate(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*desk)
		want bool
	}{
		"the turn's own":  {func(*desk) {}, false},
		"a failed turn's": {func(d *desk) { d.must(Cut{Turn: d.state.Turn.ID, Why: DaemonEnded()}) }, false},
		"another":         {func(d *desk) { d.ask("\nAnd then? /send") }, true},
		"an equal one":    {func(d *desk) { d.ask("\nWhich hob? /send") }, true},
		"one in code":     {func(d *desk) { d.ask("```\ncurl /send\n```") }, false},
		"a queued one":    {func(d *desk) { d.ask("\nAnd then? /send"); d.enqueue("entry") }, false},
	} {
		d := answeredDesk(t)
		d.ask("Which hob? /send")
		d.must(Preflight{ID: "running", Child: true})
		c.then(d)
		if got := d.state.HasLateSend(d.file); got != c.want {
			t.Errorf("%s is late: %v", name, got)
		}
	}
}
