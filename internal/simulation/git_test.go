package simulation

import (
	"context"
	"slices"

	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// repository is git. The document has one name on all branches, as if each rename were merged at once.
type repository struct {
	branch    string
	branches  map[string]text
	reflog    []text
	stash     text
	closeouts map[string]text // by the boundary id in their trailer
	nameInGit string

	gitCalls   int // how many are under way
	committing int // how many of those are commits
}

func (r *repository) head() text { return r.branches[r.branch] }

func (r *repository) moveHead(branch string, t text) {
	r.reflog = append(r.reflog, r.head())
	r.branch, r.branches[branch] = branch, slices.Clone(t)
}

// commitByHand is `git commit -a`.
func (w *world) commitByHand() {
	w.note("commits")
	w.save()
	w.moveHead(w.branch, w.live)
	w.nameInGit = w.name
}

// A view is git as one step sees it. It reads HEAD once, and a commit replaces only that version.
type view struct {
	*daemon
	path, oldPath string
	hasRead       bool
	read          text
}

// takeTime is the time that git takes to start or to answer.
func (v *view) takeTime(percent int) {
	const deepest = 2
	w := v.world
	w.gitCalls++
	defer func() { w.gitCalls-- }()
	for !v.dead && w.gitCalls <= deepest && w.mishap(percent) {
		w.story.meanwhile()
	}
}

// visible returns a version, unless git has it under a name that the step does not look at.
func (v *view) visible(t text) *patch.Document {
	if name := v.world.nameInGit; name != v.path && name != v.oldPath {
		return nil
	}
	return v.world.parse(t)
}

func (v *view) Head() (*patch.Document, error) {
	if !v.hasRead {
		v.takeTime(10)
		if !v.dead && v.world.mishap(2) {
			return nil, v.breakDown("git fails to read")
		}
		v.hasRead, v.read = true, v.world.head()
		v.takeTime(10)
	}
	return v.visible(v.read), nil
}

func (v *view) Target() (turn.Target, *patch.Document, error) {
	head, err := v.Head()
	if v.world.nameInGit != v.path {
		head = nil
	}
	return turn.Branch, head, err
}

func (v *view) Branch() string { return v.world.branch }

// OtherBranch names none, since no story checks out a branch that lacks the document.
func (v *view) OtherBranch() (string, error) { return "", nil }

func (v *view) Stashed() *patch.Document { return v.visible(v.world.stash) }

func (v *view) EarlierHeads() (docs []*patch.Document) {
	for _, t := range v.world.reflog {
		docs = append(docs, v.visible(t))
	}
	return docs
}

func (v *view) Committed(id string) (*patch.Document, error) {
	return v.visible(v.world.closeouts[id]), nil
}

func (v *view) isStale() bool { return !v.read.equals(v.world.head()) }

func (v *view) Commit(_ context.Context, c *turn.Commit, stageOnly bool) (turn.Closed, []ipc.File, error) {
	w := v.world
	if v.dead {
		return turn.Closed{}, nil, errBrokenDown
	}
	if v.isStale() {
		return turn.Closed{}, nil, document.ErrStale
	}
	w.checkCommit(c)
	lines := w.story.admit(c)
	w.committing++
	defer func() { w.committing-- }()

	v.takeTime(40)
	switch {
	case v.dead:
		return turn.Closed{}, nil, errBrokenDown
	case w.mishap(5):
		w.occur("a commit is refused")
		v.breakdowns++
		return turn.Closed{}, nil, ipc.Errorf(errcode.CommitCheckFailed, "Commit again.", "the scanner is down")
	case stageOnly:
		return turn.Closed{Commit: c, Staged: true}, []ipc.File{{Path: v.path, Content: []byte(c.Text.Text())}}, nil
	case v.isStale():
		w.occur("a commit is outrun by the person's")
		return turn.Closed{}, nil, document.ErrStale
	}
	id := v.record(c, lines)
	v.takeTime(20)
	if w.mishap(10) {
		w.crash("a crash after a commit")
	}
	return turn.Closed{Commit: c, ID: id}, nil, nil
}

// record makes a commit and returns its id, which is "" if git has the text already.
func (v *view) record(c *turn.Commit, lines text) string {
	w := v.world
	if c.Archive != nil {
		w.archiveInGit = c.ArchiveText(w.archiveInGit)
	}
	moves := w.nameInGit != v.path
	if !moves && lines.equals(w.head()) {
		return ""
	}
	w.note("docsync commits %s as %s", c.Boundary, v.path)
	if moves && w.head() != nil {
		if v.oldPath != w.nameInGit || !c.New {
			w.fail("the commit of %s leaves %s in git", v.path, w.nameInGit)
		}
		w.occur("a rename is committed")
	}
	w.moveHead(w.branch, lines)
	w.nameInGit, w.closeouts[c.Boundary] = v.path, lines
	return w.unique("commit")
}
