package store

import (
	"fmt"
	"strings"
	"testing"

	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

func TestVersionsShareTheirTextAndAllComeBack(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var body strings.Builder
	for n := range 5000 {
		fmt.Fprintf(&body, "Line %d of a long conversation.\n", n)
	}
	d, state, _ := s.Load("doc.md")
	var texts []string
	for n := range 100 {
		fmt.Fprintf(&body, "Turn %d.\n", n)
		texts = append(texts, body.String()+patch.Boundary{ID: fmt.Sprint(n)}.String()+"\n")
		state.Version.Snapshot = snapshot.Restore(state.Version.Doc().Reparse(texts[n]), []int{n, n + 1, 4000}, false)
		state.Known = state.Known.Reparse(fmt.Sprintln("typed", n) + texts[n]) // garbage, once the next is saved
		if err := d.Save(state, Change{Effects: turn.Effects{Keep: []turn.Kept{{Version: state.Version, Parent: fmt.Sprint(n - 1)}}}}); err != nil {
			t.Fatal(err)
		}
	}
	var size int
	if err := s.db.QueryRow("SELECT sum(length(data)) FROM chunks").Scan(&size); err != nil || size > 8*body.Len() || d.swept == 0 {
		t.Errorf("100 versions of %d bytes take %d: %v", body.Len(), size, err)
	}
	d, loaded, err := s.Load("doc.md")
	if err != nil || loaded.Known.Text() != state.Known.Text() {
		t.Fatal(err)
	}
	for n, text := range texts {
		v, ok, err := d.Version(fmt.Sprint(n))
		if !ok || v.Doc().Text() != text || fmt.Sprint(v.Snapshot.Unanswered()) != fmt.Sprint([]int{n, n + 1, 4000}) {
			t.Fatalf("version %d: %v", n, err)
		}
	}
	before, _ := d.Precedes("3", "90")
	if after, _ := d.Precedes("90", "3"); !before || after {
		t.Error(before, after)
	}
}

func TestNewerStoreIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	s, _ := Open(dir)
	if err := s.exec("PRAGMA user_version = 999"); err != nil || s.Close() != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || ipc.AsError(err).Code != "newer_store" {
		t.Error(err)
	}
}
