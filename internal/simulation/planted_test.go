package simulation

import (
	"slices"
	"strings"
	"testing"

	"docsync/internal/errcode"
	"docsync/internal/turn"
	"docsync/patch"
)

// A call is the arguments of the rules, and an answer is their results.
type (
	call struct {
		state turn.State
		world turn.World
		event turn.Event
	}
	answer struct {
		state turn.State
		fx    turn.Effects
	}
)

func (c call) step() answer {
	state, fx := turn.Step(c.state, c.world, c.event)
	return answer{state, fx}
}

// then gives another event within the same step.
func (c call) then(first answer, event turn.Event) answer {
	second := call{first.state, c.world, event}.step()
	second.fx.Notices = slices.Concat(first.fx.Notices, second.fx.Notices)
	second.fx.Done = slices.Concat(first.fx.Done, second.fx.Done)
	second.fx.Keep = slices.Concat(first.fx.Keep, second.fx.Keep)
	return second
}

// A bug is the rules with a mistake wrapped around them.
type bug func(call) answer

// before is a bug that changes what the rules are given.
func before(change func(*call)) bug {
	return func(c call) answer {
		change(&c)
		return c.step()
	}
}

// after is a bug that changes what the rules answer.
func after(change func(call, *answer)) bug {
	return func(c call) answer {
		a := c.step()
		change(c, &a)
		return a
	}
}

// plantedBugs are mistakes that first come to mind. Each must break the promise whose words it names.
var plantedBugs = []struct {
	name, breaks string
	bug          bug
}{
	{"the snapshot is read back from the live text", "typed since the baseline", after(func(_ call, a *answer) {
		if a.endsResponse() {
			v, live := &a.state.Pending.Next.Version, a.fx.Write.Result
			v.Snapshot = v.Snapshot.Edit(v.Doc().Edits(live), live)
		}
	})},
	{"a write whose outcome is lost is repeated", "is doubled", before(func(c *call) {
		if c.world.Live.Write == turn.Unsure {
			c.world.Live.Write = turn.Missed
		}
	})},
	{"a stale save goes unnoticed", "has lost a response", after(func(c call, a *answer) {
		if is[turn.Preflight](c) && a.fx.Err != nil && a.fx.Err.Code == errcode.UnsafeDrift {
			*a = c.then(c.then(*a, turn.Accept{}), c.event)
		}
	})},
	{"a write lands in an older version", "the response is not whole", ignoreBoundary(true)},
	{"a write lands in another conversation", "is written into", ignoreBoundary(false)},
	{"a stashed prompt is answered all the same", "lands in another version", before(func(c *call) {
		if c.state.Turn.Active() && !is[turn.Closeout](*c) {
			c.world.Past = blindToStash{c.world.Past}
		}
	})},
	{"a hand commit is taken back", "in HEAD: true, in the commit: 0", after(func(_ call, a *answer) {
		if a.fx.Commit != nil {
			a.fx.Commit.Text = a.state.Version.Doc()
		}
	})},
	{"the live text is committed", "neither in the snapshot nor in HEAD", after(func(c call, a *answer) {
		if a.fx.Commit != nil {
			a.fx.Commit.Text = c.world.Live.Doc
		}
	})},
	{"a failed turn counts as answered", "the prompts are", after(func(_ call, a *answer) {
		if a.endsResponse() && a.state.Turn.Cut != nil {
			a.countAsAnswered()
		}
	})},
	{"a retry leaves its prompt answered", "the prompts are", after(func(_ call, a *answer) {
		if a.writesJob(retryJob) {
			a.countAsAnswered()
		}
	})},
	{"narration stays in the answer", "the narration is still there", before(func(c *call) {
		piece, isPiece := c.event.(turn.Respond)
		narration, _, isWhole := strings.Cut(c.state.Turn.Response, "\n")
		if isPiece && isWhole && isNarrated(narration) {
			piece.Restart, piece.Offset = false, piece.Offset+len(narration)+1
			c.event = piece
		}
	})},
	{"an approval shares its turn's claim", "hear twice", after(func(_ call, a *answer) {
		for i := range a.fx.Notices {
			a.fx.Notices[i].Turn.Continuations = 0
		}
	})},
	{"a late approval opens a claim", "Continue goes on with a turn that has ended", after(func(c call, a *answer) {
		if is[turn.Continue](c) && a.fx.Err != nil {
			a.state.Turn.Continuations++
			a.fx = turn.Effects{Accepted: true, Notices: []turn.Notice{{Phase: turn.Open, Turn: a.state.Turn}}}
		}
	})},
	{"a retry outlives its conversation", "a retry for", after(func(c call, a *answer) {
		retriesAlone := len(c.state.Jobs) == 1 && c.state.Jobs[0].Kind == retryJob
		if is[turn.Accept](c) && retriesAlone && len(a.fx.Done) == 1 {
			a.fx.Done = nil
			*a = c.then(*a, turn.Retry{Key: c.state.Jobs[0].Key})
		}
	})},
	{"a cancelled job is never answered", "without an end", after(func(c call, a *answer) {
		if is[turn.Cancel](c) {
			a.fx.Done = nil
		}
	})},
	{"a job is answered twice", "ends twice", after(func(_ call, a *answer) {
		a.fx.Done = slices.Repeat(a.fx.Done, 2)
	})},
	{"a patch whose write missed counts as done", "succeeds without a write", before(func(c *call) {
		if isPatched(c.state.Pending.Job) && c.world.Live.Write == turn.Missed {
			c.world.Live.Write = turn.Landed
		}
	})},
	{"a patch is written again until the editor saves it", "is doubled", before(func(c *call) {
		c.state.Jobs = slices.Clone(c.state.Jobs)
		for i, job := range c.state.Jobs {
			c.state.Jobs[i].Applied = job.Applied && job.Kind != patchJob
		}
	})},
	{"a write does not wait for a commit", "does not wait for the commit", before(func(c *call) {
		c.world.Committing = false
	})},
	{"the person's word on a write is not taken", "is wedged", before(func(c *call) {
		if is[turn.Settle](*c) {
			c.event = turn.Settle{}
		}
	})},
	{"a queued run takes what was typed after the key", "at the key there was", before(func(c *call) {
		if e, ok := c.event.(turn.Enqueue); ok {
			e.Pin = nil
			c.event = e
		}
	})},
	{"a run takes what was typed after the key", "at the key there was", before(func(c *call) {
		if e, ok := c.event.(turn.Preflight); ok {
			e.Pin = nil
			c.event = e
		}
	})},
	{"an edited prompt stays queued", "an edited prompt stays in the queue", after(func(c call, a *answer) {
		if is[turn.Observe](c) && c.state.Queue.Len() > a.state.Queue.Len() {
			a.state.Queue, a.fx.Turns = c.state.Queue, nil
		}
	})},
	{"the queue goes on after a failure", "the queue is paused: false", after(func(c call, a *answer) {
		if is[turn.Cut](c) {
			a.state.Queue.Paused = ""
		}
	})},
	{"the rules panic", "taking a step", before(func(c *call) {
		if is[turn.Repair](*c) {
			panic("planted")
		}
	})},
}

func is[E turn.Event](c call) bool {
	_, ok := c.event.(E)
	return ok
}

// endsResponse reports whether the step asks for the write of a response's last batch.
func (a answer) endsResponse() bool {
	return a.fx.Write != nil && a.state.Pending.Next.Complete && !a.state.Complete
}

func (a answer) writesJob(kind string) bool {
	isIt := func(job turn.Job) bool { return job.Key == a.state.Pending.Job && job.Kind == kind }
	return a.fx.Write != nil && slices.ContainsFunc(a.state.Jobs, isIt)
}

func (a *answer) countAsAnswered() {
	v := &a.state.Pending.Next.Version
	v.Snapshot = v.Snapshot.Answered()
}

// ignoreBoundary shows a response the latest boundary in place of one that is older, or else of one that is foreign.
func ignoreBoundary(older bool) bug {
	return func(c call) answer {
		live := c.world.Live.Doc
		if !is[turn.Respond](c) || live == nil || !c.state.Turn.Active() {
			return c.step()
		}
		id, latest := live.ID(), c.state.Latest().Doc().ID()
		hasBoth := id != "" && latest != ""
		if !hasBoth || c.state.WriteInFlight() || c.world.Past.Precedes(id, latest) != older {
			return c.step()
		}
		c.world.Live.Doc = patch.Parse(strings.Replace(live.Text(), id, latest, 1))
		c.world.Past = blindToStash{c.world.Past}
		c.state.Turn.Branch = c.world.Past.Branch()
		a := c.step()
		if w := a.fx.Write; w != nil {
			w.Result = live.Apply(w.Edits)
		}
		return a
	}
}

// blindToStash hides both signs of `git stash`: the stash, and that the text is HEAD's.
type blindToStash struct{ turn.Past }

func (blindToStash) Head() *patch.Document    { return nil }
func (blindToStash) Stashed() *patch.Document { return nil }

func TestPlantedBugs(t *testing.T) {
	const mostSeeds = 1000
	for _, planted := range plantedBugs {
		t.Run(planted.name, func(t *testing.T) {
			faulty := func(state turn.State, world turn.World, event turn.Event) (turn.State, turn.Effects) {
				a := planted.bug(call{state, world, event})
				return a.state, a.fx
			}
			otherwise := "no promise"
			for n := 1; n <= mostSeeds; n++ {
				for _, newStory := range stories {
					w := newWorld(n, faulty)
					w.run(newStory(w))
					if strings.Contains(w.failure, planted.breaks) {
						t.Logf("seed %d: %.100s", n, w.failure)
						return
					}
					if w.failure != "" {
						otherwise = w.failure
					}
				}
			}
			t.Errorf("it is not caught as %q; it breaks: %s", planted.breaks, otherwise)
		})
	}
}
