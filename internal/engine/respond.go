package engine

import (
	"cmp"
	"context"

	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/ipc"
)

// Respond captures a response or a piece of one. After the last piece it waits for the write and closes out.
func (e *Engine) Respond(ctx context.Context, c Call) (result ipc.TurnResult, err error) {
	r, err := e.desk.BeginTurn(ctx, c)
	if err != nil {
		return result, e.keepRefused(c, err)
	}
	defer r.End()

	piece := pieceOf(r)
	o, err := claimPiece(r, &piece)
	if err != nil {
		return result, e.keepRefused(r.Call, err)
	}
	if piece.Final {
		e.runner.PaneAnswers(r, piece.Turn)
	}
	if _, err := r.Doc.Do(ctx, o); err != nil && !o.Result.Accepted {
		if isStream(c) && ipc.AsError(err).Code == errcode.TooLarge { // no later piece could be taken either
			_, cutErr := r.Doc.Do(ctx, r.Order(turn.Cut{Turn: piece.Turn, Why: ipc.AsError(err)}))
			e.journal.Error(r.Path, "ending a stream that is too large", cutErr)
		}
		return result, r.Explain(e.keepRefused(r.Call, err))
	}

	result = ipc.TurnResult{Turn: &piece.Turn, Conflicts: []ipc.Conflict{}, Warnings: []ipc.Warning{}}
	if piece.Final {
		result, err = r.Conclude(piece.Turn)
	}
	result.Receipt = ipc.Receipt{Key: r.Attempt.Key, Replayed: o.Result.Replayed}
	return result, r.Explain(err)
}

func isStream(c Call) bool { return c.Offset != nil || c.Stream }

func pieceOf(r *request.Request) turn.Respond {
	piece := turn.Respond{Turn: cmp.Or(r.Turn, r.Doc.State().Turn.ID), Text: r.Response, Patches: r.Patches,
		Final: r.Final || !isStream(r.Call), NoCommit: r.NoCommit}
	if r.Offset != nil {
		piece.Offset = *r.Offset
	}
	return piece
}

// claimPiece takes the request's key, and returns the order that gives the piece to the key's turn.
// The turn's own record is the receipt of a response. A key only binds a retry to that turn, under any name.
func claimPiece(r *request.Request, piece *turn.Respond) (*document.Order, error) {
	content := "stream"
	if !isStream(r.Call) {
		content = receipt.Hash(r.Response, request.List(r.Patches))[:32]
	}
	ownKey := piece.Turn[:min(len(piece.Turn), 64)] + "-" + content
	if err := r.Claim(cmp.Or(r.IdempotencyKey, ownKey), "respond", content); err != nil {
		return nil, err
	}
	if !r.Attempt.Begun() {
		return r.Noted(*piece, receipt.Turn(piece.Turn)), nil
	}
	bound, err := r.Doc.Turn(r.Ctx, string(r.Attempt.Turn()))
	if err != nil {
		return nil, err
	}
	namesAnother := r.Turn != "" && r.Turn != bound.ID
	if bound.ID == "" || namesAnother {
		return nil, receipt.Conflict(r.Attempt.Key)
	}
	piece.Turn = bound.ID
	return r.Order(*piece), nil
}

// keepRefused saves a response that was not captured, and says where.
func (e *Engine) keepRefused(c Call, refusal error) error {
	return e.documents.Refused().Keep(c.Path, c.Response, c.Patches, refusal)
}
