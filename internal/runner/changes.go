package runner

import (
	"context"
	"errors"
	"strings"

	"docsync/internal/changes"
	"docsync/internal/document"
	"docsync/internal/turn"
	"docsync/ipc"
)

// mostNamed is how many of the changed files a turn's result names.
const mostNamed = 5

// changesKey names a turn as package changes does.
func changesKey(d *document.Document, id string) changes.Turn {
	return changes.Turn{Document: d.ID(), ID: id}
}

// withHint adds a sentence to a failure's hint, if there is a failure.
func withHint(err error, sentence string) error {
	if err == nil {
		return nil
	}
	failure := ipc.AsError(err)
	failure.Hint = strings.TrimSpace(failure.Hint + " " + sentence)
	return failure
}

// replaced returns the turn that a retry takes the place of, or "". It must be called before the new turn opens.
func (c *caller) replaced() string {
	if !c.retries {
		return ""
	}
	return c.Doc.State().Turn.ID
}

// watchCode looks at the work tree before the agent has its prompt, and returns what the agent has to be told of it. The turn does not depend on that.
func (r *run) watchCode() (*changes.Watch, string) {
	keeper := r.runner.Changes
	watch, err := keeper.Begin(r.ctx, changesKey(r.doc, r.turn), r.replaces, r.env)
	if r.ctx.Err() == nil {
		r.warnOfUnknownChanges(err)
	}
	news, err := keeper.News(r.doc.ID(), r.replaces)
	r.logError("finding what was undone", err)
	r.warnings = append(r.warnings, news.ForPerson()...)
	return watch, news.ForAgent()
}

// endWatch records what the turn has changed. heard says that the agent has had the news, and has answered.
func (r *run) endWatch(watch *changes.Watch, heard bool) {
	summary, err := watch.End(heard)
	r.warnOfUnknownChanges(err)
	if len(summary.All) > 0 {
		r.logError("naming the changed files", tellDocument(r.doc, r.turn, summary, r.env))
	}
}

func (r *run) warnOfUnknownChanges(err error) {
	if err != nil {
		r.logError("looking at the work tree", err)
		r.warnings = append(r.warnings, ipc.Warning{Code: "changes_unknown", Message: "what this turn changed is not known, and cannot be undone: " + err.Error()})
	}
}

// tellDocument gives a turn's byline its files.
func tellDocument(d *document.Document, id string, summary changes.Summary, env []string) error {
	if isOver(d.State(), id) {
		return nil
	}
	event := turn.CodeChanged{Turn: id, Document: d.Name(), ByAgent: summary.ByAgent, Total: len(summary.All)}
	_, err := d.Do(context.Background(), &document.Order{Event: event, Env: env})
	return err
}

// withChanges adds what a turn has changed to its result, or to its failure.
func (c *caller) withChanges(id string, result ipc.TurnResult, err error) (ipc.TurnResult, error) {
	names := c.runner.Changes.Summary(changesKey(c.Doc, id)).All
	result.Changed, result.ChangedFiles = len(names), names[:min(mostNamed, len(names))]
	if len(names) == 0 {
		return result, err
	}
	return result, withHint(err, "The turn has changed "+changes.CountFiles(len(names))+": see `docsync changes FILE`.")
}

// isOver reports whether a turn's agent has nothing more to do.
func isOver(s *turn.State, id string) bool {
	return s.Turn.ID != id || !s.Turn.Active() || s.Turn.Final
}

// wasAnswered reports whether a turn that is over has had a whole response.
func wasAnswered(d *document.Document, id string) bool {
	t, err := d.Turn(context.Background(), id)
	return err == nil && t.Final && t.Cut == nil
}

// ResumeWatches finishes what the last daemon has left of turns' changes: an undo, and the looks at the work tree.
func (r *Runner) ResumeWatches(env []string) {
	turns, err := r.Changes.Resume(env)
	r.Desk.Journal.Error("", "finding the turns that were under way", err)
	r.Changes.Recover(env)
	for _, t := range turns {
		r.Desk.Journal.Error("", "looking at what a turn changed", r.resumeWatch(t))
	}
}

func (r *Runner) resumeWatch(t changes.Turn) error {
	watch := r.Changes.Watching(t)
	d, err := r.documentWithID(r.Tasks.Context(), t.Document)
	if err != nil || d == nil {
		return errors.Join(err, watch.Drop())
	}
	defer d.Release()
	if state := d.State(); state.Turn.Pane == "" || isOver(state, t.ID) { // Any other agent has ended with its daemon.
		return watch.EndOrphaned()
	}
	r.endWatchWithTurn(d, t.ID)
	return nil
}

// documentWithID returns nil if the store has none. The caller must release any other.
func (r *Runner) documentWithID(ctx context.Context, id int64) (*document.Document, error) {
	name, err := r.nameOfDocument(id)
	if name == "" {
		return nil, err
	}
	return r.Desk.Documents.Named(ctx, name)
}
