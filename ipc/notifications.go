package ipc

// Progress is the notification "turn/progress", sent to each client that waits for an agent.
type Progress struct {
	Path       string      `json:"path"`                 // the document, relative to the work tree
	File       string      `json:"file"`                 // the same, absolute
	Turn       string      `json:"turn"`                 // the turn's id
	Text       string      `json:"text,omitempty"`       // more of the answer
	Restart    bool        `json:"restart,omitempty"`    // the text so far is taken back
	Activity   string      `json:"activity,omitempty"`   // what the agent is doing
	Permission *Permission `json:"permission,omitempty"` // what it waits for; absent once that is answered
	Notice     string      `json:"notice,omitempty"`     // a warning or a retry of the agent's
	Work       *Work       `json:"work,omitempty"`       // its plan and usage, if they have changed
	Queued     int         `json:"queued,omitempty"`     // the place of the client's prompt in the queue, from 1, until its turn opens
}

// WatchEvent is the notification "watch/event", sent after the request "watch".
type WatchEvent struct {
	Event   string `json:"event"`             // ready, changed, removed, renamed, warning or turn
	Path    string `json:"path,omitempty"`    // the document, relative to the work tree
	From    string `json:"from,omitempty"`    // its old path, if it was renamed
	Message string `json:"message,omitempty"` // for a warning or a turn
}
