// Package fork makes a new conversation from the first turns of another. The rules are in package turn.
package fork

import (
	"cmp"
	"context"
	"path"
	"path/filepath"

	"github.com/google/uuid"

	"docsync/internal/archive"
	"docsync/internal/create"
	"docsync/internal/errcode"
	"docsync/internal/live"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/ipc"
)

// Forker is safe for concurrent use.
type Forker struct {
	Desk    *request.Desk
	Creator *create.Creator
}

// Fork makes the new document. Like one from `new`, it is committed with its first turn.
func (f *Forker) Fork(ctx context.Context, c request.Call) (result ipc.ForkResult, err error) {
	if c.New, err = f.Desk.Tree.Document(c.New); err != nil {
		return result, err
	}
	if archive.IsName(c.New) {
		return result, ipc.Errorf(errcode.BadPath, "Choose another name.", "%s is the name of an archive", c.New)
	}
	err = f.Desk.Once(ctx, c, "fork", &result, &result.Receipt, func(r *request.Request) error {
		// A retry knows the file that it made by the session.
		note := receipt.Creation{Session: cmp.Or(r.Attempt.Creation().Session, uuid.NewString())}
		forked, err := plan(r, note.Session)
		if err != nil {
			return err
		}
		made := r.Call
		made.Params = ipc.Params{Path: c.New, Wait: c.Wait}
		file := create.File{Text: forked.Text.Text(), Encoding: forked.Encoding, Mode: live.ModeLike(f.Desk.Tree.Path(r.Path))}
		if err := f.Creator.Write(ctx, made, r.Attempt, note, file); err != nil {
			failure := ipc.AsError(err)
			if failure.Code == errcode.AlreadyExists {
				failure.Hint = "Choose another name."
			}
			return failure
		}
		result.Path, result.File, result.Turns = c.New, f.Desk.Tree.Path(c.New), forked.Turns
		return f.seed(ctx, made, forked.Version)
	})
	return result, err
}

func plan(r *request.Request, session string) (*turn.Forked, error) {
	if err := r.Flush(); err != nil {
		return nil, err
	}
	back, err := filepath.Rel(path.Dir(r.New), path.Dir(r.Path))
	if err != nil {
		return nil, err
	}
	fx, err := r.Insist(r.Order(turn.Fork{Turns: r.At, Session: session, Boundary: session[:8], Back: filepath.ToSlash(back)}))
	return fx.Forked, err
}

func (f *Forker) seed(ctx context.Context, c request.Call, version turn.Version) error {
	r, err := f.Desk.BeginNamed(ctx, c)
	if err != nil {
		return err
	}
	defer r.End()
	_, err = r.Insist(r.Order(turn.Seed{Version: version}))
	return err
}
