package patch

// Turn is a prompt and the response to it.
type Turn struct {
	// Prompt is all the lines between the response before, or the start of the
	// exchange below its summary, and this turn's response. It may hold blank lines, comments, a
	// boundary and a "## User" heading, and it may be empty.
	Prompt Span
	// Response is one of [Document.Responses]. It is empty for the last turn.
	Response Span
}

// Turns divides the exchange into turns, in order. There is one for each
// response and then one more, which has no response: its prompt is the rest of
// the exchange, where the next question is typed. So the list is never empty.
// It takes one pass over the lines.
func (d *Document) Turns() []Turn {
	body, _ := d.Exchange()
	responses := d.Responses()
	turns := make([]Turn, 0, len(responses)+1)
	start := d.Summary().End
	for _, response := range responses {
		turns = append(turns, Turn{Prompt: Span{start, response.Start}, Response: response})
		start = response.End
	}
	return append(turns, Turn{Prompt: Span{start, body.End}, Response: Span{body.End, body.End}})
}
