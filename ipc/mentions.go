package ipc

// Mention is a file that a prompt points at, and that may be sent to an agent.
type Mention struct {
	Path  string  `json:"path"`            // relative to the work tree
	Lines string  `json:"lines,omitempty"` // such as "10-30" or "12", counting from 1; absent for the whole file
	Text  *string `json:"text"`            // null for an image, a binary file, and one that is too large
}

// PathsParams holds the parameters of "editor/paths".
type PathsParams struct {
	Path   string `json:"path"`   // the conversation
	Prefix string `json:"prefix"` // what has been typed after the "@"
}

// PathsResult answers "editor/paths".
type PathsResult struct {
	Paths []string `json:"paths"` // each takes the place of the prefix; the best come first
	More  bool     `json:"more"`  // there are others, so ask again when the prefix grows
}

// Selection holds the parameters of "editor/quote".
type Selection struct {
	Path     string   `json:"path"`     // the conversation
	File     string   `json:"file"`     // absolute; empty for a buffer without a file
	Start    int      `json:"start"`    // the first line, counting from 0
	End      int      `json:"end"`      // the first line after it that is not selected; equal to Start for the whole file
	Lines    []string `json:"lines"`    // the selected lines
	Unsaved  bool     `json:"unsaved"`  // the buffer is modified
	Language string   `json:"language"` // for the fence of a quotation
}

// QuoteResult answers "editor/quote".
type QuoteResult struct {
	Text string `json:"text"` // Markdown with no final line end
	Link bool   `json:"link"` // it is a link; else it is a quotation, which needs lines of its own
}
