package request

import (
	"docsync/internal/mention"
	"docsync/internal/turn"
	"docsync/ipc"
)

// Mentions returns those in the prompts that a preflight found, unless its turn is no longer open.
func (r *Request) Mentions(turnID string, prompts []ipc.Line) []mention.Mention {
	state := r.Doc.State()
	if state.Turn.ID != turnID || state.Stage() != turn.StageOpen {
		return nil
	}
	return mention.Find(r.Doc.Name(), state.Draft.Doc(), prompts)
}
