package ipc

// ResolveResult is the result of doc/resolve. Both lists are empty if nothing was in conflict.
type ResolveResult struct {
	Receipt
	// Staged has the conversation and its archive, as far as they were in conflict and are now merged.
	Staged    []string  `json:"staged"`
	Conflicts []Overlap `json:"conflicts"`
}

// Overlap is a place that both sides of a merge have changed, and that is left in git's markers.
type Overlap struct {
	Path string `json:"path"`
	Line int    `json:"line"` // of the first marker, counting from 1
}
