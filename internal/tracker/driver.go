package tracker

import (
	"os"

	"docsync/internal/gitmerge"
)

// offerToDriver has git's merge driver, if it is installed, take on files that have become conversations.
func (t *Tracker) offerToDriver(names ...string) {
	t.Tasks.Go(func() {
		err := gitmerge.Clone{Tree: t.Tree, Env: os.Environ()}.Notice(t.Tasks.Context(), names...)
		if t.Tasks.Context().Err() == nil {
			t.Journal.Error("", "listing conversations for git's merge driver", err)
		}
	})
}
