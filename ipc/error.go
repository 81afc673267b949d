package ipc

import (
	"errors"
	"fmt"

	"docsync/patch"
)

// Error is the one error that docsync reports, on the socket and on the command line.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"` // how to go on
	Key     string `json:"key"`  // the idempotency key to retry with
	Turn    string `json:"turn"`
	Phase   string `json:"phase"`          // the stage that failed, such as "commit"
	Line    int    `json:"line,omitempty"` // counts from 1
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error.
func Errorf(code, hint, format string, args ...any) *Error {
	return &Error{Code: code, Hint: hint, Message: fmt.Sprintf(format, args...)}
}

// AsError returns a copy of the Error in err's chain. Any other error gets the
// code "failed", and nil stays nil.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		own := *e
		return &own
	}
	if e, ok := errors.AsType[*patch.Error](err); ok {
		return &Error{Code: e.Code, Message: e.Message, Hint: e.Hint, Line: e.Line}
	}
	return &Error{Code: "failed", Message: err.Error(), Hint: "Remove the cause and try again with the same key; `docsync doctor` checks the usual ones."}
}
