package store

import "testing"

// Only macOS acts on the setting, but every system reports it.
func TestACommitIsFlushedFromTheDrivesCache(t *testing.T) {
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var isOn bool
	if err := s.db.QueryRow("PRAGMA fullfsync").Scan(&isOn); err != nil || !isOn {
		t.Errorf("fullfsync is %v: %v", isOn, err)
	}
}
