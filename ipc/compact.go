package ipc

// CompactResult answers "doc/compact".
type CompactResult struct {
	Receipt
	Archive  string    `json:"archive"` // its path, relative to the work tree
	Moved    int       `json:"moved"`   // how many turns went there; with 0 nothing was changed
	Commit   *string   `json:"commit"`  // the commit's id; null if nothing was committed
	Warnings []Warning `json:"warnings"`
}

// ForkResult answers "doc/fork".
type ForkResult struct {
	Receipt
	Path  string `json:"path"`  // of the new conversation, relative to the work tree
	File  string `json:"file"`  // the same, absolute
	Turns int    `json:"turns"` // how many it holds
}
