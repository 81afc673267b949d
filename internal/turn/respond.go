package turn

import (
	"slices"
	"strings"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// Respond captures a response, or a piece of one, and starts to write it.
type Respond struct {
	Turn    string
	Text    string
	Patches []patch.Patch
	Offset  int // of Text in the whole response
	Final   bool
	// Restart drops the text so far, which was narration. Its patches stay.
	Restart  bool
	Quiet    bool
	NoCommit bool
	Session  Session
}

func (e Respond) apply(s *step) verdict {
	e = e.withExchangePatchesAsText()
	t := s.turnByID(e.Turn)
	isStreaming := t.Phase == Captured && !t.Final
	switch {
	case t.Phase == Open && e.Offset == 0:
		t.Response, t.Patches = "", e.Patches
	case e.Restart && isStreaming:
		t.Response, t.Patches = "", slices.Concat(t.Patches, patch.ParseResponse(t.Response).Patches)
	}
	if err := e.checkAgainst(t); err != nil {
		return refuse(err)
	}
	if t.Final {
		s.fx.Replayed = true
	} else if v := s.capture(t, e); v.stops() {
		return v
	}
	s.fx.Accepted = true
	// A replay may ask for the commit that the first try did not want.
	asksForCommit := e.Final && !e.NoCommit
	if asksForCommit && t.ID == s.Turn.ID {
		s.Turn.NoCommit = false
	}
	return s.advance()
}

// withExchangePatchesAsText moves the patches to the exchange into the text, since that is where the text goes.
func (e Respond) withExchangePatchesAsText() Respond {
	var others []patch.Patch
	for _, p := range e.Patches {
		if strings.EqualFold(p.Component, "exchange") {
			e.Text = strings.TrimPrefix(e.Text+"\n\n"+p.Content, "\n\n")
		} else {
			others = append(others, p)
		}
	}
	e.Patches = others
	return e
}

// checkAgainst says why a turn cannot take the piece, if it cannot.
func (e Respond) checkAgainst(t Turn) error {
	const hint = "Run `docsync preflight FILE` to see what is unanswered, and answer that turn."
	switch {
	case t.ID == "" && e.Turn == "":
		return ipc.Errorf(errcode.NoOpenTurn, hint, "no turn is open")
	case t.ID == "":
		return ipc.Errorf(errcode.NoOpenTurn, hint, "this document has no turn %.40q", e.Turn)
	case t.Cut != nil:
		return ipc.Errorf(errcode.NoOpenTurn, hint, "turn %s has ended: %s", t.ID, t.Cut.Message)
	case e.Offset < 0 || e.Offset > len(t.Response):
		return ipc.Errorf(errcode.BadRequest, "Send the stream again from that offset.", "offset %d leaves a gap: %d bytes are stored", e.Offset, len(t.Response))
	case e.contradicts(t):
		return ipc.Errorf(errcode.NoOpenTurn, hint, "turn %s already has another response", t.ID)
	}
	return nil
}

// contradicts reports whether the piece differs from what is stored. It may repeat that, and go on from it.
func (e Respond) contradicts(t Turn) bool {
	end, stored := e.Offset+len(e.Text), len(t.Response)
	textDiffers := !strings.HasPrefix(e.Text, t.Response[e.Offset:min(end, stored)])
	endsEarly := e.Final && end < stored
	endsLate := t.Final && end > stored
	lengthDiffers := endsEarly || endsLate
	patchesDiffer := len(e.Patches) > 0 && !slices.Equal(e.Patches, t.Patches)
	return textDiffers || lengthDiffers || patchesDiffer
}

// capture adds what is new in a piece to the active turn.
func (s *step) capture(t Turn, e Respond) verdict {
	more := e.Text[min(len(e.Text), len(t.Response)-e.Offset):]
	t.Response += more
	size := len(t.Response)
	for _, p := range t.Patches {
		size += len(p.Content)
	}
	empty := isBlank(t.Response) && len(t.Patches) == 0
	switch {
	case size > patch.MaxResponse:
		return refuse(ipc.Errorf(errcode.TooLarge, "Send a shorter response.", "the response is larger than 8 MiB"))
	case t.Phase == Open && size > s.roomLeft():
		return refuse(errNoRoom("Move old turns or pasted logs to another file, and then send the response again."))
	case empty && e.Final:
		return refuse(ipc.Errorf(errcode.EmptyResponse, "The turn is still open: send the response on standard input.", "the response is empty"))
	}
	if !empty && t.Phase == Open {
		t.Phase = Captured
		s.log("response_captured", map[string]any{"turn": t.ID})
	}
	// A stream is written in whole lines.
	endsALine := !empty && strings.Contains(more, "\n")
	if e.Final || endsALine {
		t.Revision++
	}
	t.Final, t.Quiet, t.NoCommit, t.Session = e.Final, e.Quiet, e.NoCommit, e.Session
	s.Turn = t
	return goOn
}
