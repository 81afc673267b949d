package create

import (
	"context"

	"docsync/internal/errcode"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// checkAdoption refuses the flags that are only for a new file.
func checkAdoption(p ipc.Params) error {
	if p.Adopt && (p.Title != "" || p.Worktree != "") {
		return ipc.Errorf(errcode.BadRequest, "Leave out --title and --worktree.", "a file that is adopted keeps its heading and its place")
	}
	return nil
}

// adoptFile makes a conversation of the live text, unless an earlier try has.
func (cr *Creator) adoptFile(ctx context.Context, c request.Call, a *receipt.Attempt, note receipt.Creation) error {
	if err := cr.checkAgent(c); err != nil {
		return err
	}
	r, err := cr.Desk.Begin(ctx, c)
	if err != nil {
		return err
	}
	defer r.End()
	_, text, err := r.LookSettled(false)
	if err != nil {
		return err
	}
	if text.Doc != nil && c.Prompt != "" {
		session, _ := workspace.Session(text.Doc)
		if session != note.Session && r.Doc.State().IsConversation(text.Doc) {
			return ipc.Errorf(errcode.AlreadyExists, "Type the prompt into it, then run `docsync run FILE`.", "%s is a conversation already", c.Path)
		}
	}
	if err := a.Record(note); err != nil {
		return err
	}
	_, err = r.Insist(r.Order(turn.Convert{Fields: fields(note.Session, c.Agent), Prompt: c.Prompt}))
	return r.Explain(err)
}
