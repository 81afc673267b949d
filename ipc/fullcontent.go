package ipc

import (
	"bytes"
	"encoding/json"
	"strings"
)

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
		isKey := len(data) > 0 && data[0] == ':'
		if isKey && spellsFullContent(quoted) {
			return true
		}
	}
}

// spellsFullContent takes a JSON string with its quotes, in which any letter may be escaped.
func spellsFullContent(quoted []byte) bool {
	const shortest, longest = len(`"fullContent"`), len(`"full_content"`) * len(`\u0000`)
	if len(quoted) < shortest || len(quoted) > longest {
		return false // which spares nearly every key the decoding
	}
	var key string
	if err := json.Unmarshal(quoted, &key); err != nil {
		return false
	}
	return strings.EqualFold(key, "fullContent") || strings.EqualFold(key, "full_content")
}
