package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"docsync/gitclose"
	"docsync/internal/config"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/patch"
)

// past answers one step's questions about git and the store, each once. After
// an error its answers are empty, and the step's result must be thrown away.
type past struct {
	ctx  context.Context
	doc  *document
	name string
	env  []string
	err  error

	repo     func() *gitclose.Repository // nil outside a repository
	settings func() (config.Settings, error)
	versions map[string]version
}

type version struct {
	gitclose.Version
	doc *patch.Document
}

const boundaryTrailer = "Docsync-Boundary"

func (d *document) past(ctx context.Context, env []string) *past {
	tree := d.engine.tree
	p := &past{ctx: ctx, doc: d, name: d.path(), env: env, versions: map[string]version{}}
	p.settings = sync.OnceValues(func() (config.Settings, error) { return tree.Settings(env) })
	p.repo = sync.OnceValue(func() *gitclose.Repository {
		if tree.Repo == nil {
			return nil
		}
		return tree.Repo.WithEnv(env)
	})
	return p
}

func (p *past) fail(err error) { p.err = cmp.Or(p.err, workspace.Refusal(err)) }

// read returns a path's version at a revision. Its doc is nil if it has none that is text.
func (p *past) read(rev, path string) (version, error) {
	v, known := p.versions[rev+":"+path]
	if known || p.repo() == nil {
		return v, nil
	}
	var err error
	if v.Version, err = p.repo().Read(p.ctx, rev, path); err != nil {
		return v, err
	}
	if text, _, undecodable := patch.Decode(v.Content); v.Blob != "" && undecodable == nil {
		state := p.doc.published.Load()
		v.doc = cmp.Or(state.Version.Synced, state.Version.Doc()).Reparse(text)
	}
	p.versions[rev+":"+path] = v
	return v, nil
}

// at returns the document at a revision, under its old name if it has been renamed since.
func (p *past) at(rev string) (*patch.Document, error) {
	v, err := p.read(rev, p.name)
	if from := p.doc.published.Load().RenamedFrom; err == nil && v.Blob == "" && from != "" {
		v, err = p.read(rev, from)
	}
	return v.doc, err
}

func (p *past) Head() *patch.Document {
	doc, err := p.at("HEAD")
	p.fail(err)
	return doc
}

// Branch is "" for a detached HEAD, and the same for all branches under reftable.
func (p *past) Branch() string {
	if p.repo() == nil {
		return ""
	}
	head, _ := os.ReadFile(filepath.Join(p.repo().GitDir, "HEAD"))
	_, branch, _ := strings.Cut(strings.TrimSpace(string(head)), "ref: ")
	return branch
}

func (p *past) Stashed() *patch.Document {
	doc, _ := p.at("refs/stash")
	return doc
}

// ref is where commits go that are kept off the branch. Linked work trees share refs, so each has its own.
func (p *past) ref() string {
	if p.repo().GitDir != p.repo().CommonDir {
		return fmt.Sprintf("refs/docsync/worktrees/%x", filepath.Base(p.repo().GitDir))
	}
	return "refs/docsync/conversations"
}

func (p *past) Target() (turn.Target, *patch.Document) {
	settings, err := p.settings()
	if p.fail(err); p.repo() == nil || err != nil {
		return turn.Nowhere, nil
	}
	target, rev := turn.Branch, "HEAD"
	switch settings.CommitFor(p.name) {
	case "off":
		return turn.Nowhere, nil
	case "ref":
		target, rev = turn.Ref, p.ref()
	}
	v, err := p.read(rev, p.name)
	if p.fail(err); v.Blob == "" && err == nil {
		ignored, err := p.repo().Ignored(p.ctx, p.name)
		if p.fail(err); ignored {
			return turn.Nowhere, nil
		}
	}
	return target, v.doc
}

func (p *past) EarlierHeads() (docs []*patch.Document) {
	const moves = 12
	for n := 1; n <= moves && p.repo() != nil; n++ {
		doc, err := p.at(fmt.Sprintf("HEAD@{%d}", n))
		if err != nil {
			break // the reflog is shorter
		}
		docs = append(docs, doc)
	}
	return docs
}

func (p *past) Committed(id string) *patch.Document {
	if p.repo() == nil {
		return nil
	}
	for _, rev := range []string{"HEAD", p.ref()} {
		commit, err := p.repo().FindTrailer(p.ctx, rev, boundaryTrailer, id)
		if err == nil && commit != "" {
			doc, err := p.at(commit)
			p.fail(err)
			return doc
		}
	}
	return nil
}

func (p *past) Stored(id string) (turn.Version, bool) {
	v, ok, err := p.doc.record.Version(id)
	p.fail(err)
	return v, ok
}

func (p *past) Precedes(id, of string) bool {
	yes, err := p.doc.record.Precedes(id, of)
	p.fail(err)
	return yes
}

func (p *past) Turn(id string) (turn.Turn, bool) {
	t, ok, err := p.doc.record.Turn(id)
	p.fail(err)
	return t, ok
}
