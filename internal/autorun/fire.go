package autorun

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"docsync/gitclose"
	"docsync/internal/document"
	"docsync/internal/history"
	"docsync/internal/occupancy"
	"docsync/internal/paths"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/patch"
)

// settleTime is how long a saved file must rest, so that an autosave of
// "/send" on the way to "/sender" starts nothing.
const settleTime = 300 * time.Millisecond

// fires gathers the facts about a file that has been saved, and reports whether a turn is to start.
func (a *Autorun) fires(ctx context.Context, watcher *request.Call, c request.Call) (bool, error) {
	r, err := a.Desk.Begin(ctx, c)
	if err != nil {
		return false, err
	}
	defer r.End()
	conversation, saved := r.Doc.Conversation(), r.File().Peek().Doc
	facts := turn.SendFacts{AgentAtWork: a.agentMayHaveSaved(r.Path)}
	if !turn.MayHaveSend(saved) {
		return false, nil
	}
	if answering(r.Doc) {
		a.declineLate(r.Doc, saved)
		return false, nil
	}
	if rested := a.rest(ctx, r.Env); !rested {
		return false, nil
	}
	r.Doc.AwaitCommit(ctx) // a run that gave up behind a slow commit would have used the "/send" up
	if r.Doc.Conversation() != conversation || !a.isSubscribed(watcher) {
		return false, nil
	}

	// Git is read before the text is read again, so that a rebase cannot slip between the two.
	git := history.New(ctx, a.Desk.Tree, r.Env, r.Doc.Name(), *r.Doc.State())
	if facts.InGit, err = versionsInGit(git); err != nil {
		return false, err
	}
	report, live, err := r.Look(true)
	if err != nil || live.Doc != saved { // a later save has a look of its own
		return false, err
	}
	if answering(r.Doc) {
		a.declineLate(r.Doc, saved)
		return false, nil
	}
	send, found := turn.FindSend(*r.Doc.State(), live, report)
	if !found {
		return false, nil
	}
	if wasArmed := a.Disarm(r.Doc.Name(), saved); !wasArmed {
		return false, nil
	}
	facts.IsBlob = git.IsBlob()
	facts.AgentAtWork = facts.AgentAtWork || a.agentMayHaveSaved(r.Path)
	if objection := send.Objection(facts); objection != "" {
		a.decline(r.Path, objection)
		return false, nil
	}
	return true, nil
}

// decline tells the watchers, and the log, why a "/send" starts no turn.
func (a *Autorun) decline(name, why string) {
	a.Desk.Journal.Event(name, "send_not_started", map[string]any{"reason": why})
	a.tell(name, "not started: "+why+". Use `docsync run FILE --queue`.")
}

// declineLate declines a "/send" that has come during its own conversation's turn, if there is one.
func (a *Autorun) declineLate(d *document.Document, text *patch.Document) {
	if d.State().HasLateSend(text) && a.Disarm(d.Name(), text) {
		a.decline(d.Name(), "it came during a turn, whose agent may have written it")
	}
}

// AgentLeft keeps a "/send" that an agent may have written into its own document from starting a turn.
// The watcher may not have seen that save yet.
func (a *Autorun) AgentLeft(d *document.Document, text *patch.Document) {
	if a.isWatched() {
		a.declineLate(d, text)
	}
	a.Disarm(d.Name(), text)
}

func answering(d *document.Document) bool { return d.State().Turn.Active() || d.Agent() != nil }

// versionsInGit returns the versions that git may just have put into the file.
func versionsInGit(git *history.View) ([]*patch.Document, error) {
	head, err := git.Head()
	versions := []*patch.Document{head}
	for _, rev := range []string{gitclose.Index, "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "refs/stash"} {
		version, _ := git.At(rev) // most of these exist only during an operation
		versions = append(versions, version)
	}
	return versions, err
}

// agentMayHaveSaved reports whether an agent is at work in the tree, or has only just ended and was when the file was written.
func (a *Autorun) agentMayHaveSaved(name string) bool {
	if a.Runner.Busy() {
		return true
	}
	ended := a.Runner.LastEnded()
	info, err := os.Stat(a.Desk.Tree.Path(name))
	return err == nil && time.Since(ended) < time.Second && !info.ModTime().After(ended)
}

// rest waits for the file to settle, and for git and its hooks to finish: a checkout writes the index after the files.
// It reports false if git takes over a minute.
func (a *Autorun) rest(ctx context.Context, env []string) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for task.Sleep(ctx, settleTime) {
		if !a.indexIsLocked() && !turn.IsHeld(occupancy.New(a.Desk.Tree).Occupied(env)) {
			return true
		}
	}
	return false
}

func (a *Autorun) indexIsLocked() bool {
	repo := a.Desk.Tree.Repo
	return repo != nil && paths.Exists(filepath.Join(repo.GitDir, "index.lock"))
}

// Disarm keeps the "/send" lines of a text from starting a turn, under any daemon. It reports whether one still could.
func (a *Autorun) Disarm(name string, text *patch.Document) (wasArmed bool) {
	for _, id := range turn.SendIDs(text) {
		session, _ := workspace.Session(text)
		isFirst, err := a.useUp(receipt.Hash("send", cmp.Or(session, name), id.Prompt, id.Repeat))
		a.Desk.Journal.Error(name, "remembering a /send", err)
		wasArmed = wasArmed || isFirst
	}
	return wasArmed
}

// useUp stores a key, and reports whether this is the first time.
func (a *Autorun) useUp(key string) (isFirst bool, err error) {
	// The key is held only for this moment, and a stopping daemon must still disarm what its agent wrote.
	attempt, err := a.Desk.Book.Begin(context.Background(), key, "")
	if err != nil {
		return false, err
	}
	defer attempt.End()
	if attempt.Finished() {
		return false, nil
	}
	err = attempt.Finish(true)
	return err == nil, err
}
