package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"docsync/ipc"

	"github.com/coder/acp-go-sdk"
)

// ask puts q to the person, if it is of the turn under way. Only their choice of an option grants anything.
func (c *connection) ask(ctx context.Context, q question) acp.RequestPermissionOutcome {
	v := c.prompted()
	if v == nil || v.turn.Load().number != q.Turn {
		return q.outcome(q.denial())
	}
	return v.ask(ctx, q)
}

func (v *visit) ask(ctx context.Context, q question) acp.RequestPermissionOutcome {
	defer v.answer.quiet.excuse()()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(v.askingOver, cancel)()
	v.asking.Lock()
	defer v.asking.Unlock()
	withdrawn := func() bool { return ctx.Err() != nil || v.askingOver.Err() != nil }

	p := ipc.Permission{ID: strings.ToLower(rand.Text()[:8]), Title: q.Title, Detail: q.Detail, Options: []ipc.Option{}}
	for _, o := range q.Options {
		p.Options = append(p.Options, ipc.Option{ID: reveal(string(o.OptionId)), Name: statusLine(reveal(o.Name)), Kind: statusLine(reveal(string(o.Kind)))})
	}
	var chosen string
	if permit := v.answer.observer.Permit; permit != nil && !withdrawn() {
		chosen = permit(ctx, p)
	}
	if withdrawn() {
		return acp.NewRequestPermissionOutcomeCancelled()
	}
	i := slices.IndexFunc(p.Options, func(o ipc.Option) bool { return chosen != "" && o.ID == chosen })
	if i < 0 {
		i = q.denial()
	}
	if i >= 0 && q.Options[i].Kind == acp.PermissionOptionKindAllowAlways {
		v.session.hasGrant = true
	}
	v.turn.Load().decided(q.Title, i >= 0 && strings.HasPrefix(string(q.Options[i].Kind), "allow"))
	return q.outcome(i)
}

// denial returns the option that denies, or -1. It is not reject_always: the agent would remember a choice that nobody made.
func (q question) denial() int {
	return slices.IndexFunc(q.Options, func(o acp.PermissionOption) bool { return o.Kind == acp.PermissionOptionKindRejectOnce })
}

func (q question) outcome(option int) acp.RequestPermissionOutcome {
	if option < 0 {
		return acp.NewRequestPermissionOutcomeCancelled()
	}
	return acp.NewRequestPermissionOutcomeSelected(q.Options[option].OptionId)
}

// reveal spells out what process.Clean would drop, and invisible characters too. It is
// for text that the person approves: they must see all of it.
func reveal(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return out.String()
}
