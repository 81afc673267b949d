//go:build unix

package runner_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"docsync/internal/testing/editortest"
	"docsync/internal/testing/rig"
	"docsync/ipc"
)

// A typist is a person in an editor whose cursor is on the last line of the exchange.
type typist struct {
	*editortest.Buffer
	t *testing.T
}

func newTypist(t *testing.T, r *rig.Rig) typist { return typist{r.OpenBuffer("a").Connect(), t} }

// sync returns once the daemon has all that the editor has reported, since a run comes on another connection here.
func (p typist) sync() {
	if err := p.Conn.Call(context.Background(), "hello", nil, nil); err != nil {
		p.t.Fatal(err)
	}
}

func (p typist) write(words string) {
	p.With(func() {
		at := slices.Index(p.Lines, rig.Closer) - 1
		p.Change("", ipc.LineChange{Start: at, End: at + 1, Lines: []string{p.Lines[at] + words}})
	})
	p.sync()
}

func (p typist) pin() (seq *int) {
	p.With(func() {
		seq = new(p.Seq)
		p.Notify("editor/pin", ipc.Buffer{Seq: p.Seq})
	})
	p.sync()
	return seq
}

func (p typist) makeRoom() {
	p.TypeAbove(rig.Closer, "")
	p.TypeAbove(rig.Closer, "")
}

// pressKey does what a plugin does at the run key, short of the request.
func (p typist) pressKey() ipc.Params {
	seq := p.pin()
	p.makeRoom()
	return ipc.Params{Seq: seq, Queue: true}
}

var boundaryID = regexp.MustCompile(`boundary:\w+`)

func exchangeOf(text string) string {
	_, text, _ = strings.Cut(text, "<!-- agent:exchange -->\n")
	text, _, _ = strings.Cut(text, rig.Closer)
	return boundaryID.ReplaceAllString(text, "boundary")
}

// numbered is an agent that keeps each prompt that it is given, and whose first answer stops halfway.
const numbered = `n=$(($(wc -l <~/starts))); cat >~/prompt$n; printf '### Re: it\n\nBegun %s.\n' $n; gate; echo Done $n.`

func withNumberedAgent(t *testing.T) *rig.Rig {
	r := rig.WithAgent(t, "command", numbered)
	r.Configure("byline = false")
	return r
}

func TestWhatIsTypedAfterTheKeyStaysBelowTheAnswer(t *testing.T) {
	t.Parallel()
	for name, roomComesFirst := range map[string]bool{"room before the pin": true, "room after the pin": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := withNumberedAgent(t)
			r.OpenGate()
			p := newTypist(t, r)
			for n, next := range []string{"Second?", "Third?", "Fourth?"} {
				if roomComesFirst {
					p.makeRoom()
				}
				seq := p.pin()
				if !roomComesFirst {
					p.makeRoom()
				}
				p.write(next)
				if reply := r.Must("run", ipc.Params{Seq: seq, Queue: true}); reply.Get("warnings") != "[]" {
					t.Error(reply)
				}
				r.WantCount(r.Noted("prompt"+string(rune('1'+n)))+r.Git("show", "HEAD:doc.md"), next, 0)
			}
			const want = "❯ Why?\n\n### Re: it\n\nBegun 1.\nDone 1.\n\n\n❯ Second?\n\n### Re: it\n\nBegun 2.\nDone 2.\n\n\n" +
				"❯ Third?\n\n### Re: it\n\nBegun 3.\nDone 3.\n\n<!-- agent:boundary -->\n\nFourth?\n"
			if got := exchangeOf(p.Text()); got != want {
				t.Errorf("the exchange is\n%s", got)
			}
		})
	}
}

func TestAFirstTurnKnowsNothingThatWasTypedAfterTheKey(t *testing.T) {
	t.Parallel()
	r := withNumberedAgent(t)
	r.OpenGate()
	p := newTypist(t, r)
	seq := p.pin()
	p.write(" And la")
	p.Retype("Idle.", "Idle, or la")
	p.sync()
	r.Must("run", ipc.Params{Seq: seq})
	for _, text := range []string{r.Noted("prompt1"), r.Git("show", "HEAD:doc.md")} {
		r.WantCount(text, "Why?", 1)
		r.WantCount(text, " la\n", 0)
	}
	r.WantOnce(p.Text(), "Why? And la", "Idle, or la")
}

func TestARunWhosePinIsMissingSendsNothing(t *testing.T) {
	t.Parallel()
	r := withNumberedAgent(t)
	r.OpenGate()
	r.WantFailure(r.Try("run", ipc.Params{Seq: new(1)}), "stale_pin", "nothing was sent")
	p := newTypist(t, r)
	key := p.pressKey()
	p.With(p.Open) // as after a reload
	p.write("Half")
	r.WantFailure(r.Try("run", key), "stale_pin")
	r.WantStarts(0)

	// No pin is needed while the buffer has the number, and an error does not use one up.
	p.With(func() { key.Seq = new(p.Seq) })
	r.WantFailure(r.Try("run", ipc.Params{Seq: key.Seq, Agent: "absent"}), "no_agent")
	p.write(" a word")
	r.Must("run", key)
	r.WantCount(r.Noted("prompt1"), "Half\n", 1)
}

func TestAnOlderPinTakesNoAnsweredPromptBack(t *testing.T) {
	t.Parallel()
	r := withNumberedAgent(t)
	r.OpenGate()
	p := newTypist(t, r)
	older := p.pressKey()
	p.write("Second?")
	r.Must("run", p.pressKey())
	r.WantFailure(r.Try("run", older), "stale_pin")
	r.WantStarts(1)
}

func TestAPinOutlastsTheStreamAboveIt(t *testing.T) {
	t.Parallel()
	r := withNumberedAgent(t)
	p := newTypist(t, r)
	first := r.Start("run", p.pressKey())
	r.AwaitText(p.Text, "Begun 1.")
	p.write("Why?")
	second := p.pressKey()
	p.write("Why?")
	third := p.pressKey()
	p.write("Half")
	queued := r.Start("run", second)
	r.Await("the editor hears of the queue", func() bool { return p.Shown().Queued == 1 })
	r.OpenGate()
	r.WantFailure(first.Result(), "")
	r.WantFailure(queued.Result(), "")
	r.Must("run", third) // two turns after its key

	r.WantStarts(3)
	r.WantCount(r.Noted("prompt2")+r.Noted("prompt3")+r.Git("log", "-p"), "Half", 0)
	wantInOrder(t, p.Text(), "❯ Why?", "Done 1.", "❯ Why?", "Done 2.", "❯ Why?", "Done 3.", "-->\n\nHalf\n")
}
