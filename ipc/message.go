package ipc

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *wireError      `json:"error"`
}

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

const fullContentCode = "full_content_ipc_disabled"

func wire(e *Error) *wireError {
	number := serverError
	switch e.Code {
	case "unknown_method":
		number = methodNotFound
	case "bad_request":
		number = invalidParams
	}
	return &wireError{number, e.Message, e}
}

func (w *wireError) asError() *Error {
	if w.Data != nil && w.Data.Code != "" {
		return w.Data
	}
	return &Error{Code: "failed", Message: w.Message}
}

// UnknownMethod is what a [Handler] returns for a method that it does not have.
func UnknownMethod(method string) *Error {
	return Errorf("unknown_method", "See docs/protocol.md for the methods.", "there is no method %.60q", method)
}

// decode reads one frame. With a fault, the message holds what could be read of it.
func decode(data []byte, text bool) (message, *wireError) {
	var m message
	fault := func(number int, message string) *wireError {
		return &wireError{number, message, &Error{Code: "bad_request", Message: message, Hint: "Send one JSON-RPC 2.0 object in each text frame."}}
	}
	if !text || !utf8.Valid(data) || !json.Valid(data) {
		return m, fault(parseError, "the frame is not JSON text in UTF-8")
	}
	err := json.Unmarshal(data, &m)
	switch {
	case HasFullContent(data):
		return m, wire(Errorf(fullContentCode, "Send component patches with doc/patch or doc/respond.",
			"whole-document writes are refused, as they would overwrite what the person is typing"))
	case err != nil || m.JSONRPC != "2.0" || m.Method == "" && m.Result == nil && m.Error == nil:
		return m, fault(invalidRequest, "the message is not a JSON-RPC 2.0 request, notification or response")
	}
	return m, nil
}

// HasFullContent reports whether valid JSON has a key "fullContent" or
// "full_content", in any case, at any depth and with any value.
func HasFullContent(data []byte) bool {
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return false
		}
		end := start + 1
		for ; end < len(data) && data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		if end >= len(data) {
			return false
		}
		quoted := data[start : end+1]
		data = bytes.TrimLeft(data[end+1:], " \t\r\n")
		var key string
		const longest = len(`"full_content"`) * len(`\u0000`)
		if len(data) > 0 && data[0] == ':' && len(quoted) >= len(`"fullContent"`) && len(quoted) <= longest && json.Unmarshal(quoted, &key) == nil &&
			(strings.EqualFold(key, "fullContent") || strings.EqualFold(key, "full_content")) {
			return true
		}
	}
}
