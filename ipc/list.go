package ipc

import "time"

// ListResult answers "list".
type ListResult struct {
	Conversations []Conversation `json:"conversations"` // those that need the person first, then the newest
}

// Conversation is one line of a [ListResult].
type Conversation struct {
	Path      string    `json:"path"`      // relative to the work tree
	File      string    `json:"file"`      // absolute
	Title     string    `json:"title"`     // one line of plain text
	Updated   time.Time `json:"updated"`   // when its text last changed
	Attention string    `json:"attention"` // as in [Status]
}
