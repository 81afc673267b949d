package engine

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"docsync/gitclose"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

var asksToSend = regexp.MustCompile(`(^|[\s.?!])/send$`)

// settleTime is how long a saved file must rest, so that an autosave of
// "/send" on the way to "/sender" starts nothing.
const settleTime = 300 * time.Millisecond

// runIfAsked starts a turn if the person has just saved a prompt that ends in "/send".
func (e *Engine) runIfAsked(c Call, name string) {
	if !e.tree.IsConversation(name) {
		return
	}
	c.Params = ipc.Params{Path: name, Agent: c.Agent}
	c.Notify = func(string, any) error { return nil }
	r, err := e.begin(e.ctx, c)
	if err != nil {
		return
	}
	asked := r.asked()
	if r.end(); !asked {
		return
	}
	e.watch.broadcast(ipc.WatchEvent{Event: "turn", Path: name, Message: "started"})
	outcome := ipc.WatchEvent{Event: "turn", Path: name, Message: "answered"}
	if _, err := e.Run(e.ctx, c); err != nil {
		outcome.Message = err.Error() + ". " + ipc.AsError(err).Hint
	}
	e.watch.broadcast(outcome)
}

func (r *request) asked() bool {
	d := r.doc
	before := d.file().Read("")
	if before.Doc == nil || !strings.Contains(before.Doc.Text(), "/send") || d.published.Load().Turn.Active() {
		return false
	}
	time.Sleep(settleTime)
	report, live, err := r.look(true)
	if err != nil || report.Err != nil || len(report.Change.Prompts) == 0 || live.Doc != before.Doc || !live.OnDisk {
		return false
	}
	prompt := report.Change.Prompts[len(report.Change.Prompts)-1]
	last := prompt.Line - 1 + strings.Count(prompt.Text, "\n")
	if !asksToSend.MatchString(prompt.Text) || len(report.Repairs) == 0 && live.Doc.Kind(last) == patch.Code {
		return false
	}
	// What docsync's last write found there was put there during a turn, perhaps
	// by the agent, or has been tried. What git has came by pull or checkout.
	past := d.past(r.ctx, r.Env)
	staged, _ := past.at(gitclose.Index)
	state := d.published.Load()
	earlier := []*patch.Document{past.Head(), staged}
	if state.Turn.ID != "" && state.Turn.Phase != turn.Open {
		earlier = append(earlier, state.Known)
	}
	if past.err != nil || slices.ContainsFunc(earlier, func(old *patch.Document) bool {
		return old != nil && patch.Align(live.Doc, old).Kept(min(last, live.Doc.Len()-1))
	}) {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	fresh := d.sent != live.Doc
	d.sent = live.Doc
	return fresh
}
