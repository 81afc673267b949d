package snapshot

import "docsync/patch"

// belowExchange returns [Baseline.Stray].
func (c *comparison) belowExchange() patch.Span {
	if len(c.changes) != 1 || c.changes[0].Old.Len() > 0 {
		return patch.Span{}
	}
	typed, below := c.changes[0].New, textBelowExchange(c.live)
	if typed.Len() == 0 || typed.Start != below.Start || typed.End > below.End {
		return patch.Span{}
	}
	joinsOldText := typed.End < below.End && c.live.Words(typed.End) != ""
	if joinsOldText {
		return patch.Span{}
	}
	return typed
}

// textBelowExchange returns the lines between the exchange's closing marker and the next heading or marker.
func textBelowExchange(visible *patch.Document) patch.Span {
	exchange, hasExchange := visible.Exchange()
	if !hasExchange || !hasComponents(visible) {
		return patch.Span{}
	}
	start := exchange.End + 1
	end := start
	for end < visible.Len() && visible.Kind(end) != patch.Heading && visible.Kind(end) != patch.Marker {
		end++
	}
	return visible.Trim(patch.Span{Start: start, End: end})
}
