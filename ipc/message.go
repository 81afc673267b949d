package ipc

import (
	"encoding/json"
	"unicode/utf8"

	"docsync/internal/errcode"
)

type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *wireError      `json:"error"`
}

func (m message) isResponse() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

func (m message) replyID() json.RawMessage {
	if m.ID == nil {
		return json.RawMessage("null")
	}
	return m.ID
}

type outgoing struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  *any            `json:"result,omitempty"`
	Error   *wireError      `json:"error,omitempty"`
}

type wireError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    *Error `json:"data,omitempty"`
}

// JSON-RPC's own error numbers.
const (
	parseError     = -32700
	invalidRequest = -32600
	methodNotFound = -32601
	invalidParams  = -32602
	serverError    = -32000
)

func wire(e *Error) *wireError {
	number := serverError
	switch e.Code {
	case errcode.UnknownMethod:
		number = methodNotFound
	case errcode.BadRequest:
		number = invalidParams
	}
	return &wireError{number, e.Message, e}
}

func (w *wireError) asError() *Error {
	if w.Data != nil && w.Data.Code != "" {
		return w.Data
	}
	return &Error{Code: errcode.Failed, Message: w.Message}
}

// decode reads one frame. With a fault, the message holds what could be read of it.
func decode(data []byte, text bool) (message, *wireError) {
	var m message
	fault := func(number int, message string) *wireError {
		return &wireError{number, message, &Error{Code: errcode.BadRequest, Message: message, Hint: "Send one JSON-RPC 2.0 object in each text frame."}}
	}
	if !text || !utf8.Valid(data) || !json.Valid(data) {
		return m, fault(parseError, "the frame is not JSON text in UTF-8")
	}
	err := json.Unmarshal(data, &m)
	saysNothing := m.Method == "" && !m.isResponse()
	switch {
	case HasFullContent(data):
		return m, wire(Errorf(errcode.FullContentIPCDisabled, "Send component patches with doc/patch or doc/respond.",
			"whole-document writes are refused, as they would overwrite what the person is typing"))
	case err != nil || m.JSONRPC != "2.0" || saysNothing:
		return m, fault(invalidRequest, "the message is not a JSON-RPC 2.0 request, notification or response")
	}
	return m, nil
}
