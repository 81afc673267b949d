package ipc

// Buffer holds the parameters of the "editor/" methods that an editor sends.
// Lines count from 0, and a text is its lines joined by line ends.
type Buffer struct {
	Path string `json:"path"` // the document, spelled the same throughout a connection
	Seq  int    `json:"seq"`  // rises by one with each change, and never repeats on a connection

	// editor/open
	Lines    []string `json:"lines,omitempty"`    // the whole buffer; a final newline gives a last empty string
	EOL      string   `json:"eol,omitempty"`      // "\n" or "\r\n"
	Encoding string   `json:"encoding,omitempty"` // a name such as "utf-8"
	PID      int      `json:"pid,omitempty"`      // a process that lives as long as the editor
	Editor   string   `json:"editor,omitempty"`   // an instance id; the pid by default
	Last     string   `json:"last,omitempty"`     // the last patch applied since the buffer was loaded
	// Saved is the buffer's lines when it was last loaded or saved.
	Saved []string `json:"saved,omitempty"`
	// Window is a name that stays the same when the editor is reloaded and loses its buffers.
	Window string `json:"window,omitempty"`

	// editor/change
	Changes []LineChange `json:"changes,omitempty"` // each applies after the one before
	// Patch is the patch that a change acknowledges, or that is refused.
	Patch string `json:"patch,omitempty"`
	// Reason, in editor/refused, is "stale" or "busy".
	Reason string `json:"reason,omitempty"`

	// Backdated, in editor/saved, says that the save has left the file its earlier time of modification.
	Backdated bool `json:"backdated,omitempty"`
}

// LineChange replaces the lines from Start up to but not including End.
type LineChange struct {
	Start int      `json:"start"` // the first line to go
	End   int      `json:"end"`   // the first line after it to stay
	Lines []string `json:"lines"` // what takes their place
}

// OpenResult answers "editor/open".
type OpenResult struct {
	Role string `json:"role"` // owner or second
}

// EditorPatch is the notification "editor/patch". The editor applies all its
// edits as one step, and only if Base is the buffer's current sequence number.
type EditorPatch struct {
	Path  string `json:"path"`  // the document, as the editor spelled it
	Patch string `json:"patch"` // the id to acknowledge or refuse
	Base  int    `json:"base"`  // the sequence number that the edits were computed on
	Edits []Edit `json:"edits"` // they ascend, and count lines as at Base
	// Turn is the turn that the patch belongs to, if any. Patches of one turn can share an undo step.
	Turn string `json:"turn,omitempty"`
}

// Edit replaces the text from the start of Line to the start of Line+Delete.
// A line equal to the number of lines means the end of the text.
type Edit struct {
	Component *string `json:"component"` // the one that it lies in; null outside components
	Line      int     `json:"line"`      // counts from 0
	Delete    int     `json:"delete"`    // a number of lines
	Text      string  `json:"text"`      // uses "\n", and need not end in one
}

// EditorRequest holds the parameters of "editor/flush", "editor/save", "editor/reload" and "editor/reopen".
type EditorRequest struct {
	Path string `json:"path"` // the document, as the editor spelled it
	// Force, in editor/save, says that the file changed under the buffer and the buffer now holds that change.
	Force bool `json:"force,omitempty"`
	// Shared, in editor/save, says that another editor has the file open too.
	Shared bool `json:"shared,omitempty"`
	// Over, with Force, is the hash of the file whose change the buffer holds. It is "" if the file has changed again.
	Over string `json:"over,omitempty"`
}
