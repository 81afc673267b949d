package turn

import (
	"testing"

	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

func TestWhenCompactionIsSuggested(t *testing.T) {
	state := State{Ledger: Ledger{Version: Version{Snapshot: snapshot.FirstContact(patch.Parse(EmptyExchange), nil)}}}
	for _, c := range []struct {
		sent  int
		usage *ipc.Usage
		want  bool
	}{
		{1000, nil, false},
		{largePrompt, nil, true},
		{0, &ipc.Usage{Used: 79, Size: 100}, false},
		{0, &ipc.Usage{Used: 80, Size: 100}, true},
		{0, &ipc.Usage{Used: 80}, false},
	} {
		if got := state.SuggestCompaction(c.sent, c.usage); (got != nil) != c.want {
			t.Errorf("%d bytes and %+v: %v", c.sent, c.usage, got)
		}
	}
}
