package watcher_test

import (
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"

	"docsync/watcher"
)

func Example() {
	root, err := os.MkdirTemp("", "notes")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)

	w, err := watcher.New(root, watcher.Options{
		Match: func(p string) bool { return path.Ext(p) == ".md" },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	draft, plan := filepath.Join(root, "draft.md"), filepath.Join(root, "plan.md")
	for e := range w.Events() {
		switch e.Kind {
		case watcher.Ready:
			err = os.WriteFile(draft, []byte("# Plan\n"), 0o644)
		case watcher.Changed:
			fmt.Println(e.Kind, e.Path)
			err = os.Rename(draft, plan)
		case watcher.Renamed:
			fmt.Println(e.Kind, e.From, "to", e.Path)
			err = os.Remove(plan)
		case watcher.Removed:
			fmt.Println(e.Kind, e.Path)
			return
		case watcher.Warning:
			log.Print(e.Message)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// changed draft.md
	// renamed draft.md to plan.md
	// removed plan.md
}
