package turn

import (
	"strings"
	"testing"
)

func TestChoosingAReplyDoesNotDoubleTheLineThatItShares(t *testing.T) {
	d := answeredDesk(t)
	d.edit("Fan.", "Fan. How hot?")
	d.must(Preflight{ID: "narrow", About: d.lineOf("How hot?")})
	if draft := d.state.Draft.Doc().Text(); strings.Count(draft, "Fan.") != 1 {
		t.Errorf("the draft is:\n%s", draft)
	}
}
