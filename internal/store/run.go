package store

import (
	"time"

	"docsync/ipc"
)

// SaveRun stores what an agent has sent in a turn. It outlasts the daemon's death, and the next change syncs it.
func (s *Store) SaveRun(document int64, run ipc.ShowResult) error {
	data, err := seal(record[any]{Value: run})
	if err != nil {
		return err
	}
	return s.transact(false, func(t *tx) {
		t.exec("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)", document, run.Turn, time.Now().UnixMilli(), data)
	})
}

// Run returns what SaveRun has stored, or an empty record.
func (s *Store) Run(document int64, turn string) (ipc.ShowResult, error) {
	var data []byte
	if err := s.db.QueryRow("SELECT record FROM runs WHERE document = ? AND turn = ?", document, turn).Scan(&data); err != nil {
		return ipc.ShowResult{}, ignoreNoRows(err)
	}
	stored, err := unseal[ipc.ShowResult](data)
	return stored.Value, err
}
