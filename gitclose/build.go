package gitclose

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"io"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// builder makes objects and returns their ids. They are in the repository once
// store has returned.
type builder interface {
	blob(ctx context.Context, content []byte) (string, error)
	tree(ctx context.Context, entries map[string]entry) (string, error)
	commit(ctx context.Context, c commitFields) (string, error)
	store(ctx context.Context) error
}

type commitFields struct {
	tree, parent, message string
	author, committer     string // as `git var` prints them
	sign                  bool
}

func (r *Repository) builder() builder {
	if r.sha1 {
		return &goGitBuilder{git: gitBuilder{r}}
	}
	return gitBuilder{r}
}

// goGitBuilder builds objects in memory, at the cost of one process for them all.
type goGitBuilder struct {
	git     gitBuilder
	waiting []*plumbing.MemoryObject
}

func (b *goGitBuilder) add(encode func(plumbing.EncodedObject) error) (string, error) {
	encoded := &plumbing.MemoryObject{}
	if err := encode(encoded); err != nil {
		return "", err
	}
	b.waiting = append(b.waiting, encoded)
	return encoded.Hash().String(), nil
}

func (b *goGitBuilder) blob(_ context.Context, content []byte) (string, error) {
	return b.add(func(encoded plumbing.EncodedObject) error {
		encoded.SetType(plumbing.BlobObject)
		w, err := encoded.Writer()
		if err != nil {
			return err
		}
		_, err = w.Write(content)
		return err
	})
}

func (b *goGitBuilder) tree(_ context.Context, entries map[string]entry) (string, error) {
	t := object.Tree{Entries: make([]object.TreeEntry, 0, len(entries))}
	for name, e := range entries {
		t.Entries = append(t.Entries, object.TreeEntry{Name: name, Mode: e.mode, Hash: plumbing.NewHash(e.id)})
	}
	sort.Sort(object.TreeEntrySorter(t.Entries))
	return b.add(t.Encode)
}

func (b *goGitBuilder) commit(ctx context.Context, c commitFields) (string, error) {
	if c.sign { // only git knows every kind of signer and its settings
		if err := b.store(ctx); err != nil {
			return "", err
		}
		return b.git.commit(ctx, c)
	}
	commit := object.Commit{TreeHash: plumbing.NewHash(c.tree), Message: c.message}
	commit.Author.Decode([]byte(c.author))
	commit.Committer.Decode([]byte(c.committer))
	if c.parent != "" {
		commit.ParentHashes = []plumbing.Hash{plumbing.NewHash(c.parent)}
	}
	return b.add(commit.Encode)
}

// store hands the objects to git, which honours core.sharedRepository and
// core.fsync and knows where they belong.
func (b *goGitBuilder) store(ctx context.Context) error {
	if len(b.waiting) == 0 {
		return nil
	}
	data, err := pack(b.waiting)
	if err != nil {
		return err
	}
	b.waiting = nil
	_, err = b.git.run(ctx, call{args: []string{"unpack-objects", "-q"}, stdin: data})
	return err
}

// pack follows gitformat-pack(5), and compresses nothing. go-git's encoder spends
// half of a turn on compression, which git at once undoes.
func pack(objects []*plumbing.MemoryObject) ([]byte, error) {
	out := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects))))
	stored, err := zlib.NewWriterLevel(out, zlib.NoCompression)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		out.WriteByte(0x80 | byte(o.Type())<<4 | byte(o.Size()&0xf))
		out.Write(binary.AppendUvarint(nil, uint64(o.Size()>>4)))
		out.Grow(int(o.Size() + o.Size()>>10 + 1024))
		stored.Reset(out)
		content, _ := o.Reader() // it is in memory
		if _, err := io.Copy(stored, content); err != nil {
			return nil, err
		}
		if err := stored.Close(); err != nil {
			return nil, err
		}
	}
	sum := sha1.Sum(out.Bytes())
	return append(out.Bytes(), sum[:]...), nil
}

// gitBuilder has git make each object, for repositories that use SHA-256.
type gitBuilder struct{ *Repository }

func (b gitBuilder) blob(ctx context.Context, content []byte) (string, error) {
	return b.lineOf(ctx, call{args: []string{"hash-object", "-w", "--stdin", "--no-filters"}, stdin: content})
}

func (b gitBuilder) tree(ctx context.Context, entries map[string]entry) (string, error) {
	var listing []byte
	for name, e := range entries {
		kind := "blob"
		switch e.mode {
		case folderMode:
			kind = "tree"
		case submoduleMode:
			kind = "commit"
		}
		listing = fmt.Appendf(listing, "%o %s %s\t%s\x00", uint32(e.mode), kind, e.id, name)
	}
	return b.lineOf(ctx, call{args: []string{"mktree", "-z", "--missing"}, stdin: listing})
}

func (b gitBuilder) commit(ctx context.Context, c commitFields) (string, error) {
	args := []string{"commit-tree", c.tree}
	if c.parent != "" {
		args = append(args, "-p", c.parent)
	}
	if c.sign {
		args = append(args, "-S")
	}
	id, err := b.lineOf(ctx, call{options: []string{"-c", "i18n.commitEncoding=UTF-8"}, args: args, stdin: []byte(c.message)})
	if c.sign {
		err = refuseIfGitFailed(err, SigningFailed,
			"Unlock the key or correct user.signingKey, or stop signing here with `git config commit.gpgSign false`.", "the commit could not be signed")
	}
	return id, err
}

func (gitBuilder) store(context.Context) error { return nil }
