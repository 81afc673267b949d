package gitclose

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// Commit describes a commit to make.
type Commit struct {
	Changes []Change // at most one for each path
	Message string   // must not be blank; white space around it is dropped
	// Ref is "" to commit on HEAD and update the index. Otherwise it is a full
	// name outside refs/heads/, such as refs/docsync/notes: HEAD and the index
	// are left alone, and the ref's first commit has no parent.
	Ref string
	// Guard, if set, is called last before the index or a ref is changed: after any signer,
	// with the ref locked, and for a commit on HEAD the index too. Its error ends the commit, and is returned.
	// It is also called before each try to lock the index, so that it can leave that to another program.
	Guard func() error
}

// Result describes a commit that was made.
type Result struct {
	Commit       string   // "" if the tree would not change, so that none was made
	SkippedHooks []string // the hooks, such as "pre-commit", that `git commit` would have run
}

// errMoved says that someone else committed or switched branches during an attempt.
var errMoved = errors.New("the ref moved")

const maxAttempts = 10

// Commit makes one commit that holds the changes on top of its parent, or
// returns a [*Refusal] and changes no ref and no index. Calls in one process wait
// their turn. If someone else commits meanwhile, it starts again on top of that.
//
// If the process dies, the changes are at worst staged but not committed, and
// the same call again never makes a second commit.
func (r *Repository) Commit(ctx context.Context, c Commit) (Result, error) {
	paths, err := checkChanges(c.Changes)
	if err != nil {
		return Result{}, err
	}
	c.Message = strings.ToValidUTF8(strings.TrimSpace(c.Message), "\uFFFD") + "\n"
	if c.Message == "\n" || strings.Contains(c.Message, "\x00") {
		return Result{}, errors.New("bad commit message: give some text, without NUL bytes")
	}
	if c.Ref != "" {
		if err := checkRef(c.Ref); err != nil {
			return Result{}, err
		}
	} else if r.inherited {
		return Result{}, refuse(InProgress, "Stage the change instead, or commit outside the hook, where GIT_INDEX_FILE is not set.",
			"HEAD cannot be moved from inside a git hook")
	}
	if len(paths) == 0 {
		return Result{}, nil
	}

	leave, err := r.enter(ctx)
	if err != nil {
		return Result{}, err
	}
	defer leave()
	r.reached("recovered")
	job := &commitJob{Repository: r, request: c, paths: paths, ref: cmp.Or(c.Ref, "HEAD")}
	defer job.unlockIndex()
	for range maxAttempts {
		if result, err := job.attempt(ctx); !errors.Is(err, errMoved) {
			return result, err
		}
	}
	return Result{}, refuse(Locked, "Try again when the other program has stopped committing.", "%s keeps moving", job.ref)
}

// commitJob is what the attempts at one commit share.
type commitJob struct {
	*Repository
	request Commit
	paths   []string
	ref     string
	// unlock is set while the index is locked. The lock is kept for the next
	// attempt, or a busy committer could win every time.
	unlock func()
}

func (j *commitJob) unlockIndex() {
	if j.unlock != nil {
		j.unlock()
		j.unlock = nil
	}
}

// built is a commit that no ref points to yet.
type built struct {
	survey
	objects        builder
	edits          []edit
	branch, commit string
}

func (j *commitJob) attempt(ctx context.Context) (Result, error) {
	b, err := j.build(ctx)
	if err != nil || b.commit == "" {
		return Result{}, err
	}
	hooks, err := j.commitHooks(ctx, b.settings)
	if err != nil {
		return Result{}, err
	}
	j.reached("built")
	if err := j.publish(ctx, b); err != nil {
		return Result{}, err
	}
	return Result{Commit: b.commit, SkippedHooks: hooks}, nil
}

func (j *commitJob) build(ctx context.Context) (b built, err error) {
	if j.ref == "HEAD" {
		if b.branch, err = j.branch(ctx); err != nil {
			return b, err
		}
	}
	fields := commitFields{message: j.request.Message}
	var noCommitter error // it matters only if there is something to commit
	b.survey, err = j.survey(ctx, j.ref, j.paths, func() error {
		fields.committer, noCommitter = j.identity(ctx, "COMMITTER")
		return nil
	})
	if err != nil {
		return b, err
	}
	j.reached("checked")

	b.objects = j.builder()
	root := b.parent.root
	for _, c := range j.request.Changes {
		if err := cmp.Or(j.checkPlace(c.Path), checkRoom(b.settings, root, c.Path)); err != nil {
			return b, err
		}
		from := root.file(c.Path)
		if c.Base != nil && c.Base.Blob != from.id {
			return b, stale(c.Path)
		}
		if j.ref != "HEAD" && from.id != "" && !c.Remove { // being under that ref is not being tracked
			if err := j.checkNotIgnored(ctx, c.Path); err != nil {
				return b, err
			}
		}
		e, err := j.edit(ctx, b.objects, b.settings, b.attributes[c.Path], c, from)
		if err != nil {
			return b, err
		}
		b.edits = append(b.edits, e)
	}
	if !slices.ContainsFunc(b.edits, func(e edit) bool { return e.from.id != e.to.id }) {
		return b, nil
	}
	if noCommitter != nil {
		return b, noCommitter
	}
	if fields.author, err = j.author(ctx, b.settings, fields.committer); err != nil {
		return b, err
	}
	for _, e := range b.edits {
		root.put(e.Path, e.to)
	}
	if fields.tree, err = root.write(ctx, b.objects); err != nil {
		return b, err
	}
	fields.parent, fields.sign = b.parent.commit, b.settings.on("commit.gpgsign")
	if fields.sign {
		j.unlockIndex() // a signer may wait for a person
	}
	b.commit, err = b.objects.commit(ctx, fields)
	return b, err
}

// publish moves the index and then the ref, holding the locks of both. In the
// other order, a `git commit` in between would take the change back.
func (j *commitJob) publish(ctx context.Context, b built) (err error) {
	onHead := j.ref == "HEAD"
	if onHead && j.unlock == nil {
		if j.unlock, err = j.lockIndex(ctx, j.request.Guard); err != nil {
			return err
		}
		j.reached("locked")
	}

	var update refUpdate
	var next nextIndex
	err = together(
		func() (err error) {
			if onHead {
				next, err = j.prepareIndex(ctx, b)
			}
			return err
		},
		func() error { return b.objects.store(ctx) },
		func() (err error) {
			update, err = j.startRefUpdate(b.settings, j.ref, j.reflogMessage(b))
			return err
		})
	defer next.discard()
	if update.Dialogue != nil {
		defer update.Close()
	}
	if err != nil {
		return err
	}
	j.reached("stored")

	if err := update.prepare(ctx, b.commit, b.parent.commit); err != nil {
		return err
	}
	j.reached("prepared")
	// RACE: a rebase that starts after this, and reads its branch before that moves, fails at its end.
	if j.request.Guard != nil {
		if err := j.request.Guard(); err != nil {
			return err
		}
	}
	if onHead {
		// RACE: `git checkout` writes the index, unlocks it and then moves HEAD.
		// A commit in between lands on the branch being left, and stays staged.
		if branch, err := j.branch(ctx); err != nil || branch != b.branch {
			return cmp.Or(err, errMoved)
		}
		if err := next.install(); err != nil {
			return err
		}
		defer j.outwaitReaders()
		j.reached("installed")
	}
	if err := update.commit(); err != nil {
		return err
	}
	j.reached("committed")
	return nil
}

// prepareIndex checks the locked index while git writes the next one.
func (j *commitJob) prepareIndex(ctx context.Context, b built) (nextIndex, error) {
	next, err := j.nextIndex(b.settings, j.index)
	if err != nil {
		return next, err
	}
	var before map[string]indexEntry
	err = together(
		func() error { return j.checkMerged(ctx) },
		func() (err error) {
			before, err = j.indexEntries(ctx, j.index, j.paths)
			return err
		},
		func() error { return next.apply(ctx, b.edits) })
	if err != nil {
		return next, err
	}
	for _, e := range b.edits {
		if was := before[e.Path]; was.mode == submoduleMode {
			return next, inTheWay(e.Path, e.Path, was.entry)
		}
		// `git rm --cached` and an ignore rule are how people stop tracking a file.
		if e.from.id != "" && !e.Remove && before[e.Path].id == "" {
			if err := j.checkNotIgnored(ctx, e.Path); err != nil {
				return next, err
			}
		}
	}
	return next, next.keepMarks(ctx, b.edits, before)
}

func (j *commitJob) reflogMessage(b built) string {
	subject, _, _ := strings.Cut(j.request.Message, "\n")
	if b.parent.commit == "" {
		return "commit (initial): " + oneLine(subject)
	}
	return "commit: " + oneLine(subject)
}
