package hook

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"

	"docsync/gitclose"
	"docsync/internal/errcode"
	"docsync/internal/occupancy"
	"docsync/internal/paths"
	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/patch"
)

// Repair is a line that was removed from a staged document.
type Repair struct {
	Path string `json:"path"`
	ipc.Line
	// LeftInFile says why the file in the work tree was not repaired too, if it was not.
	LeftInFile error `json:"-"`
}

// PreCommit repairs the staged conversations in the index that tree.Repo was
// opened with, and fails on residue or broken markers. It only ever removes
// lines from the index.
//
// repairFile asks the daemon for the same in the work tree. It is called only for a conversation
// that may need it, and never again once it has timed out or found no daemon.
//
// Under a hook manager it changes nothing, and fails on a duplicate too.
func PreCommit(ctx context.Context, tree workspace.Tree, env []string, repairFile func(name string) error) ([]Repair, error) {
	known := openPast(tree)
	defer known.close()
	conversations, err := stagedConversations(ctx, known, env)
	if err != nil {
		return nil, err
	}
	if occupancy.New(tree).HasManager(occupancy.Mark(env)) {
		return []Repair{}, check(ctx, known, conversations)
	}
	repairFile = untilSilent(repairFile)
	repairs, changes := []Repair{}, []gitclose.Change{}
	for _, c := range conversations {
		if isSound(ctx, known, c) {
			continue
		}
		// The file goes first: the daemon knows which lines were typed, and leaves that in the store.
		leftInFile := repairFile(c.name)
		known.findStore()
		repaired, err := known.repair(ctx, c.name, c.doc)
		if err != nil {
			return nil, err
		}
		for _, i := range repaired.Removed() {
			repairs = append(repairs, Repair{c.name, ipc.Line{Line: i + 1, Text: c.doc.Line(i)}, leftInFile})
		}
		if len(repaired.Removed()) > 0 {
			changes = append(changes, gitclose.Change{Path: c.name, Content: c.encoding.Encode(repaired.Document().Text()), Base: &c.staged})
		}
	}
	if len(changes) == 0 {
		return repairs, nil
	}
	return repairs, tree.Repo.Stage(ctx, changes)
}

// untilSilent wraps a request to the daemon, so that one which does not answer is waited for only once.
func untilSilent(ask func(name string) error) func(name string) error {
	var silence error
	return func(name string) error {
		if silence != nil {
			return silence
		}
		err := ask(name)
		refusal, isRefusal := errors.AsType[*ipc.Error](err)
		if !isRefusal || refusal.Code == errcode.NoDaemon {
			silence = err
		}
		return err
	}
}

// isSound reports whether neither the staged text nor the file has anything that looks like a duplicate or residue.
func isSound(ctx context.Context, known *past, c conversation) bool {
	texts := []*patch.Document{c.doc}
	if file := unstagedText(known.tree, c); file != nil {
		texts = append(texts, file)
	}
	for _, text := range texts {
		repaired, err := known.repair(ctx, c.name, text)
		if err != nil || len(repaired.Removed()) > 0 {
			return false
		}
	}
	return true
}

// unstagedText returns the file's text if it differs from the staged one. A file that cannot be read cannot be repaired either.
func unstagedText(tree workspace.Tree, c conversation) *patch.Document {
	path := tree.Path(c.name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // Opening a named pipe would wait for a writer.
		return nil
	}
	content, err := paths.ReadShared(path)
	if err != nil || bytes.Equal(content, c.staged.Content) {
		return nil
	}
	text, _, err := patch.Decode(content)
	if err != nil {
		return nil
	}
	return patch.Parse(text)
}

// A conversation is a document as the index holds it.
type conversation struct {
	name     string
	staged   gitclose.Version
	encoding patch.Encoding
	doc      *patch.Document
}

// stagedConversations fails on the first whose markers are broken. It tells known their names.
func stagedConversations(ctx context.Context, known *past, env []string) ([]conversation, error) {
	tree := known.tree
	names, err := tree.Repo.Staged(ctx)
	names = slices.DeleteFunc(names, func(name string) bool { return !workspace.IsDocument(name) })
	if err != nil || len(names) == 0 { // bad settings must not block such a commit
		return nil, err
	}
	settings, err := tree.Settings(env)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, settings.HookExcludes)
	staged, err := tree.Repo.ReadMany(ctx, gitclose.Index, names)
	if err != nil {
		return nil, err
	}
	var conversations []conversation
	for _, name := range names {
		text, encoding, undecodable := patch.Decode(staged[name].Content)
		if undecodable != nil {
			continue
		}
		doc := patch.Parse(text)
		if _, hasSession := workspace.Session(doc); !hasSession && !known.isConversation(name) {
			continue
		}
		if err := doc.Err(); err != nil {
			return nil, blame(name, err)
		}
		conversations = append(conversations, conversation{name, staged[name], encoding, doc})
		known.names = append(known.names, name)
	}
	return conversations, nil
}

func blame(name string, err error) error {
	e := ipc.AsError(err)
	e.Message, e.Hint = name+", as staged: "+e.Message, e.Hint+" Then stage the file again. `git commit --no-verify` skips this check."
	return e
}
