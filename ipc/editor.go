package ipc

// Buffer holds the parameters of the "editor/" methods that an editor sends.
// Lines count from 0, and a text is its lines joined by line ends.
type Buffer struct {
	Path string `json:"path"`
	Seq  int    `json:"seq"`

	// editor/open
	Lines    []string `json:"lines,omitempty"`
	EOL      string   `json:"eol,omitempty"`
	Encoding string   `json:"encoding,omitempty"`
	PID      int      `json:"pid,omitempty"`
	Editor   string   `json:"editor,omitempty"` // an instance id; the pid by default
	Last     string   `json:"last,omitempty"`   // the last patch applied since the buffer was loaded

	// editor/change
	Changes []LineChange `json:"changes,omitempty"`
	// Patch is the patch that a change acknowledges, or that is refused.
	Patch string `json:"patch,omitempty"`
	// Reason, in editor/refused, is "stale" or "busy".
	Reason string `json:"reason,omitempty"`
}

// LineChange replaces the lines from Start up to but not including End.
type LineChange struct {
	Start int      `json:"start"`
	End   int      `json:"end"`
	Lines []string `json:"lines"`
}

// OpenResult answers "editor/open".
type OpenResult struct {
	Role string `json:"role"` // owner or second
}

// EditorPatch is the notification "editor/patch". The editor applies all its
// edits as one step, and only if Base is the buffer's current sequence number.
type EditorPatch struct {
	Path  string `json:"path"`
	Patch string `json:"patch"`
	Base  int    `json:"base"`
	Edits []Edit `json:"edits"`
	// Turn is the turn that the patch belongs to, if any. Patches of one turn can share an undo step.
	Turn string `json:"turn,omitempty"`
}

// Edit replaces the text from the start of Line to the start of Line+Delete.
// A line equal to the number of lines means the end of the text.
type Edit struct {
	Component *string `json:"component"`
	Line      int     `json:"line"`
	Delete    int     `json:"delete"`
	Text      string  `json:"text"`
}

// EditorRequest holds the parameters of "editor/flush", "editor/save", "editor/reload" and "editor/reopen".
type EditorRequest struct {
	Path string `json:"path"`
	// Force, in editor/save, says that the file changed under the buffer and the buffer now holds that change.
	Force bool `json:"force,omitempty"`
}
