package engine

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"docsync/gitclose"
	"docsync/internal/receipt"
	"docsync/ipc"
	"docsync/patch"
)

// asksToSend takes "why?/send", and not the path "./send".
var asksToSend = regexp.MustCompile(`(^|\s|[^\s./][.?!]+)/send\s*$`)

// settleTime is how long a saved file must rest, so that an autosave of
// "/send" on the way to "/sender" starts nothing.
const settleTime = 300 * time.Millisecond

// runIfAsked starts a turn if the person has just saved a prompt that ends in "/send".
func (e *Engine) runIfAsked(c Call, name string) {
	if !e.tree.IsConversation(name) {
		return
	}
	c.Params = ipc.Params{Path: name, Agent: c.Agent}
	tell := func(message string) { e.watch.broadcast(ipc.WatchEvent{Event: "turn", Path: name, Message: message}) }
	var shown string
	c.Notify = func(_ string, params any) error {
		if p, _ := params.(ipc.Progress); p.Permission != nil && p.Permission.ID != shown {
			shown = p.Permission.ID
			tell("the agent asks: " + p.Permission.Title + ". `docsync status FILE` shows the request, and how to answer it.")
		}
		return nil
	}
	r, err := e.begin(e.ctx, c)
	if err != nil {
		return
	}
	defer r.doc.release()
	r.doc.retain()
	r.end() // a request would keep the document from tending itself while this waits
	if !r.asked() {
		return
	}
	tell("started")
	if _, err := e.Run(e.ctx, c); err != nil {
		tell(err.Error() + ". " + ipc.AsError(err).Hint)
	} else {
		tell("answered")
	}
}

func (r *request) asked() bool {
	d := r.doc
	answering := func() bool { return d.published.Load().Turn.Active() || d.running() != nil }
	before, byAgent := d.file().Read(""), r.agentMayHaveSaved()
	if before.Doc == nil || !strings.Contains(before.Doc.Text(), "/send") || answering() || !r.rest() {
		return false
	}
	// Git is read before the text is read again, so that a rebase cannot slip between the two.
	past := d.past(r.ctx, r.Env)
	earlier := []*patch.Document{past.Head()}
	for _, rev := range []string{gitclose.Index, "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "refs/stash"} {
		if doc, _ := past.at(rev); doc != nil {
			earlier = append(earlier, doc)
		}
	}
	report, live, err := r.look(true)
	if err != nil || past.err != nil || report.Err != nil || len(report.Change.Prompts) == 0 || live.Doc != before.Doc || !live.OnDisk || answering() {
		return false
	}
	prompt := report.Change.Prompts[len(report.Change.Prompts)-1]
	last := min(prompt.Line-1+strings.Count(prompt.Text, "\n"), live.Doc.Len()-1)
	if !asksToSend.MatchString(prompt.Text) || len(report.Repairs) == 0 && live.Doc.Kind(last) == patch.Code {
		return false
	}
	// What docsync's last write found was put there by that write or during a turn, perhaps by the agent.
	has := func(old *patch.Document) bool {
		if old == nil {
			return false
		}
		align := patch.Align(live.Doc, old)
		return align.Kept(last) && align.Kept(wordsOf(live.Doc, last))
	}
	switch {
	case has(d.published.Load().Known) || !d.disarm(live.Doc):
		return false
	case slices.ContainsFunc(earlier, has) || d.engine.tree.Repo != nil && r.inGit():
		return r.decline("git has this text, as after a pull or `git stash pop`")
	case (byAgent || r.agentMayHaveSaved()) && (live.Typed == nil || !live.Typed(last)):
		return r.decline("an agent was at work, and may have written that")
	}
	return true
}

// agentMayHaveSaved reports whether an agent is at work in the tree, or has only just ended and was when the file was written.
func (r *request) agentMayHaveSaved() bool {
	e := r.doc.engine
	agents, _ := e.Busy()
	ended := time.Unix(0, e.agentEnded.Load())
	info, err := os.Stat(e.tree.Path(r.Path))
	return agents || err == nil && time.Since(ended) < time.Second && !info.ModTime().After(ended)
}

// decline says why a "/send" that may be the person's starts nothing.
func (r *request) decline(why string) bool {
	r.doc.engine.watch.broadcast(ipc.WatchEvent{Event: "turn", Path: r.Path, Message: "not started: " + why + ". Use `docsync run`."})
	return false
}

// inGit reports whether the file is a blob of the repository, which a text just typed never is.
func (r *request) inGit() bool {
	git := func(args ...string) (string, error) {
		cmd := exec.CommandContext(r.ctx, "git", args...)
		cmd.Dir, cmd.Env = r.doc.engine.tree.Root, append(slices.Clip(r.Env), "GIT_ALLOW_PROTOCOL=none") // a partial clone must not fetch it
		out, err := cmd.Output()
		return strings.TrimSpace(string(out)), err
	}
	blob, err := git("hash-object", "--", r.Path)
	if err == nil {
		_, err = git("cat-file", "-e", blob)
	}
	return err == nil
}

// rest waits for the file to settle, and for git to finish: a checkout writes the index after the files.
func (r *request) rest() bool {
	const longest = 200
	for range longest {
		select {
		case <-time.After(settleTime):
		case <-r.ctx.Done():
			return false
		}
		repo := r.doc.engine.tree.Repo
		if repo == nil {
			return true
		}
		if _, err := os.Lstat(filepath.Join(repo.GitDir, "index.lock")); err != nil {
			return true
		}
	}
	return false
}

// wordsOf returns the line that tells one "/send" from another: its own or, if it stands alone, the one above.
func wordsOf(text *patch.Document, line int) int {
	if above := text.Trim(patch.Span{End: line}); text.Words(line) == "/send" && above.Len() > 0 {
		return above.End - 1
	}
	return line
}

// disarm keeps the "/send" lines of a text from starting a turn, under any daemon. It reports whether one still could.
func (d *document) disarm(text *patch.Document) (armed bool) {
	if text == nil || !strings.Contains(text.Text(), "/send") {
		return false
	}
	const most = 20
	e, seen := d.engine, map[string]int{}
	session, _, _ := text.Field("agent_doc_session")
	responses := text.Responses()
	for i, left := text.Len()-1, most; i >= 0 && left > 0; i-- {
		if line := text.Words(i); text.Marked(i) || !strings.Contains(line, "/send") || !asksToSend.MatchString(line) {
			continue
		}
		above, _ := slices.BinarySearchFunc(responses, i, func(r patch.Span, i int) int { return r.Start - i })
		// With no boundary, the number of responses above a prompt tells its turn.
		prompt := cmp.Or(text.ID(), strconv.Itoa(above)) + " " + text.Words(wordsOf(text, i))
		seen[prompt], left = seen[prompt]+1, left-1
		if a, err := e.book.Begin(context.Background(), receipt.Hash("send", cmp.Or(session, d.path()), prompt, seen[prompt]), ""); err == nil {
			armed = a.Result == "" && a.Finish(true) == nil || armed
			a.End()
		}
	}
	return armed
}
