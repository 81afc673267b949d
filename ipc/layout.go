package ipc

// Layout answers "editor/layout": what an editor needs to show a conversation without parsing it.
// Lines count from 0.
type Layout struct {
	Seq int `json:"seq"` // the buffer's sequence number that it describes
	// Draft is where prompts are typed: from the last answer's boundary to the exchange's closing marker.
	Draft      Range `json:"draft"`
	DraftEmpty bool  `json:"draft_empty"` // those lines are all blank
	// PromptLine is the blank line on which to type next. It is the draft's end if a line must first be inserted there.
	PromptLine int          `json:"prompt_line"`
	Turns      []LayoutTurn `json:"turns"` // those that have an answer, in order
	Spans      []LayoutSpan `json:"spans"` // in order; a line in none of them is ordinary text
}

// Range is the lines from Start up to but not including End.
type Range struct {
	Start int `json:"start"` // the first line
	End   int `json:"end"`   // the line after the last
}

// LayoutTurn is a prompt and its answer.
type LayoutTurn struct {
	Range
	Answer int    `json:"answer"` // the answer's first line
	Title  string `json:"title"`  // the prompt's first words, as plain text
}

// LayoutSpan is some lines that are shown alike.
type LayoutSpan struct {
	Range
	Kind string `json:"kind"` // person, agent or marker
}
