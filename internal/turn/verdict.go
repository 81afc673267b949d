package turn

import (
	"errors"

	"docsync/internal/errcode"
	"docsync/ipc"
)

// A verdict is what one part of a step says of the rest: go on, or stop for a
// write, a hold or a refusal. The event's verdict becomes part of the [Effects].
type verdict struct {
	write   *Write
	archive *ArchiveWrite
	hold    *ipc.Error
	save    bool // with hold: the editor is to be asked to save
	refusal *ipc.Error
}

// goOn is the verdict that nothing stands in the way.
var goOn = verdict{}

// stops reports whether the step must end here.
func (v verdict) stops() bool { return v != goOn }

// writeFirst stops until a write has been carried out.
func writeFirst(w *Write) verdict { return verdict{write: w} }

// refuse stops for a cause that only the person can remove.
func refuse(cause error) verdict { return verdict{refusal: ipc.AsError(cause)} }

// hold stops until a cause has gone away. The cause's code stays in the message.
func hold(cause error) verdict {
	e := ipc.AsError(cause)
	if e.Code != errcode.Held && e.Code != errcode.OutcomeUnknown {
		e.Code, e.Message = errcode.Held, "docsync waits to write ("+e.Code+"): "+e.Message
	}
	return verdict{hold: e}
}

// Held is the error that says what a write waits for.
func Held(hint, message string) *ipc.Error { return ipc.Errorf(errcode.Held, hint, "%s", message) }

// IsHeld reports whether an error says to wait and try again. It is false for nil, and for a nil [*ipc.Error].
func IsHeld(err error) bool {
	e, ok := errors.AsType[*ipc.Error](err)
	return ok && e != nil && e.Code == errcode.Held
}

func errCommitting() *ipc.Error {
	return Held("Wait for it. If it takes long, see whether commit_check or a signing program is waiting for you.", "a commit of this document is under way")
}

func errStreaming() *ipc.Error {
	return Held("Wait for the rest of it, or end it with `docsync cancel FILE`.", "an answer is still arriving")
}

func errFellBack() *ipc.Error {
	return ipc.Errorf(errcode.UnsafeDrift, "`docsync recover FILE` puts the turn back; `docsync recover FILE --accept` takes the text as it is.",
		"the last answer is missing from the text, as when an editor saves an older copy")
}

// errTurnsBranchLeft does not offer `recover`, which would copy the turn into this branch's conversation.
func errTurnsBranchLeft(what string) *ipc.Error {
	return Held("Switch back to the branch where the turn began; `docsync cancel FILE` gives up.", "another branch is checked out, and "+what)
}

// errDriftOnOtherBranch is errTurnsBranchLeft with the code of a refusal.
func errDriftOnOtherBranch(what string) *ipc.Error {
	refusal := errTurnsBranchLeft(what)
	refusal.Code = errcode.UnsafeDrift
	return refusal
}

func errCheckedOut() *ipc.Error {
	return Held("Go back to the version that was being answered, or run `docsync cancel FILE`.", "the document is another version now, as after a checkout or a redo")
}

func errOtherVersion(message string) *ipc.Error {
	return ipc.Errorf(errcode.UnsafeDrift, "Switch back to it, or take this text with `docsync recover FILE --accept`.", "%s", message)
}

func errNotTurnsVersion() *ipc.Error {
	return errOtherVersion("the file is another version than the one that the turn belongs to")
}
