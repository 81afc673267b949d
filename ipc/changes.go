package ipc

// FileChange is what a turn did to one file of the work tree.
type FileChange struct {
	Path   string `json:"path"`   // relative to the work tree
	File   string `json:"file"`   // absolute
	Kind   string `json:"kind"`   // added, changed or removed
	By     string `json:"by"`     // agent, if its own edits account for all of the change; else unknown
	Undone bool   `json:"undone"` // "doc/undo" has taken it back

	// The rest is only filled in by "doc/changes".

	Lines  []int   `json:"lines"`            // where each changed place starts in the later text, counting from 1
	Binary bool    `json:"binary,omitempty"` // there are no texts: it is not UTF-8 text, or is too large
	Before *string `json:"before,omitempty"` // the earlier text, if [Params.Contents] asks for it; "" for an added file
	After  *string `json:"after,omitempty"`  // the later text, likewise; "" for a removed file
}

// ChangesResult answers "doc/changes".
type ChangesResult struct {
	Turn     string       `json:"turn"`     // its id
	Changes  []FileChange `json:"changes"`  // by path
	Diff     string       `json:"diff"`     // as `git apply` takes it, at the top of the work tree
	Warnings []Warning    `json:"warnings"` // about files that the diff lacks
}

// UndoResult answers "doc/undo" and "doc/redo".
type UndoResult struct {
	Receipt
	Turn    string       `json:"turn"`    // the id of the turn that made the changes
	Changes []FileChange `json:"changes"` // those that were taken back or brought back, or in a dry run would be
	Message string       `json:"message"` // what was done, for a person
	// Warnings name the files that git has stopped ignoring.
	Warnings []Warning `json:"warnings"`
}
