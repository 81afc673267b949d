package doctor

import (
	"context"
	"time"

	"docsync/internal/config"
	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/watcher"
)

// watching asks a running daemon. A second watcher would take the watches that
// the first leaves to other programs, and find none.
func (v *visit) watching(settings config.Settings, status *ipc.StatusResult) {
	var complaints []string
	if status == nil {
		complaints = tryWatching(v.ctx, v.tree.Root, watcher.Options{Match: workspace.IsDocument, Shallow: v.tree.Shallow, Poll: settings.Watch.Poll})
	} else {
		for _, w := range status.Warnings {
			if w.Code == "watch" {
				complaints = append(complaints, w.Message)
			}
		}
	}
	for _, complaint := range complaints {
		v.add("watching", Note, "After putting it right, run `docsync stop`. To poll by choice, set `poll = true` under `[watch]` in the settings.", "%s", complaint)
	}
	if len(complaints) == 0 && settings.Watch.Poll {
		v.add("watching", OK, "", "by polling, as the settings ask")
	} else if len(complaints) == 0 {
		v.add("watching", OK, "", "the tree is within the system's limits")
	}
}

// tryWatching scans a tree once, as the daemon would, and returns the watcher's warnings.
func tryWatching(ctx context.Context, root string, options watcher.Options) (complaints []string) {
	w, err := watcher.New(root, options)
	if err != nil {
		return []string{err.Error()}
	}
	defer w.Close()
	for late := time.After(patience); ; {
		select {
		case e := <-w.Events():
			if e.Kind != watcher.Warning {
				return complaints
			}
			complaints = append(complaints, e.Message)
		case <-late:
			return append(complaints, "the first scan takes over "+patience.String()+"; have git ignore large folders")
		case <-ctx.Done():
			return append(complaints, ctx.Err().Error())
		}
	}
}
