//go:build unix

package runner_test

import (
	"slices"
	"testing"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

// afterOneTurn returns an editor in which the first question has been answered.
func afterOneTurn(t *testing.T) (*rig.Rig, typist) {
	t.Parallel()
	r := withNumberedAgent(t)
	r.OpenGate()
	p := newTypist(t, r)
	r.Must("run", p.pressKey())
	return r, p
}

func TestTheRunKeyAfterAReplyOnTheAgentsLine(t *testing.T) {
	r, p := afterOneTurn(t)
	p.Retype("Begun 1.", "Begun 1. With what?")
	key := p.pressKey()
	p.write("Half")
	r.Must("run", key)

	r.WantCount(r.Noted("prompt2"), "❯ With what?", 1)
	r.WantCount(r.Noted("prompt2")+r.Git("log", "-p"), "Half", 0)
	r.WantCount(r.Git("show", "HEAD:doc.md"), "Begun 1.", 1)
	wantInOrder(t, p.Text(), "\nBegun 1. With what?\nDone 1.", "Done 2.", "\nHalf\n")
}

func TestTheRunKeyAfterIndentingCode(t *testing.T) {
	r, p := afterOneTurn(t)
	p.TypeAbove(rig.Closer, "    bake")
	r.Must("run", p.pressKey())
	p.Retype("    bake", "      bake")
	r.Must("run", p.pressKey())
	r.WantCount(r.Noted("prompt3"), "+      bake", 1)
}

func TestTheRunKeyBelowTheClosingMarker(t *testing.T) {
	r, p := afterOneTurn(t)
	typeAtTheEnd := func(lines ...string) {
		p.With(func() {
			end := len(p.Lines) - 1
			p.Change("", ipc.LineChange{Start: end, End: end, Lines: lines})
		})
		p.sync()
	}
	if !slices.Equal(p.Lines[len(p.Lines)-2:], []string{rig.Closer, ""}) {
		t.Fatalf("the buffer ends otherwise: %q", p.Lines)
	}
	typeAtTheEnd("And which hob?")
	key := ipc.Params{Seq: p.pin(), Queue: true}
	typeAtTheEnd("", "Half")
	r.Must("run", key)

	r.WantCount(r.Noted("prompt2"), "❯ And which hob?", 1)
	r.WantCount(r.Noted("prompt2")+r.Git("log", "-p"), "Half", 0)
	wantInOrder(t, p.Text(), "❯ And which hob?", "Done 2.", "\nHalf\n", rig.Closer)
	r.WantCount(r.Must("diff", rig.Doc).Get("prompts.0.text"), "Half", 1)
}

func TestAQuestionBelowTheClosingMarkerCanBeQueued(t *testing.T) {
	t.Parallel()
	r := withNumberedAgent(t)
	p := newTypist(t, r)
	first := r.Start("run", p.pressKey())
	r.AwaitText(p.Text, "Begun 1.")
	p.With(func() {
		end := slices.Index(p.Lines, rig.Closer) + 1
		p.Change("", ipc.LineChange{Start: end, End: end, Lines: []string{"And which hob?"}})
	})
	queued := r.Start("run", ipc.Params{Seq: p.pin(), Queue: true})
	r.Await("the editor hears of the queue", func() bool { return p.Shown().Queued == 1 })
	r.OpenGate()
	r.WantFailure(first.Result(), "")
	r.WantFailure(queued.Result(), "")
	wantInOrder(t, p.Text(), "Done 1.", "❯ And which hob?", "Done 2.", rig.Closer)
}
