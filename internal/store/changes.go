package store

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"time"
)

// changesTables are among the [additions].
const changesTables = `
CREATE TABLE IF NOT EXISTS changes (
	document INTEGER NOT NULL, turn TEXT NOT NULL, time INTEGER NOT NULL, undone INTEGER NOT NULL, untold INTEGER NOT NULL,
	unfinished INTEGER NOT NULL, hash BLOB NOT NULL, record BLOB NOT NULL, UNIQUE (document, turn));
CREATE TABLE IF NOT EXISTS changed_files (document INTEGER NOT NULL, turn TEXT NOT NULL, hash TEXT NOT NULL, data BLOB, UNIQUE (document, turn, hash));
`

// Changes is what a turn did to the work tree. Package changes gives the record its meaning.
type Changes struct {
	Document int64
	Turn     string
	Record   []byte
	// Files are bytes to keep with it, by their SHA-256 in hexadecimal. Those of earlier saves stay.
	Files map[string][]byte

	Undone     int64 // when its last undo was made that can be redone, or 0
	Untold     bool  // the agent has yet to hear of an undo or a redo
	Unfinished bool  // one of those has begun and not ended

	// Synced says that the save must outlast a power cut. Otherwise the next change syncs it.
	Synced bool
}

// SaveChanges stores a turn's changes. They expire by the time of their last save.
func (s *Store) SaveChanges(c Changes) error {
	sum := hashOf(c.Record)
	return s.transact(c.Synced, func(t *tx) {
		t.exec("INSERT OR REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			c.Document, c.Turn, time.Now().UnixMilli(), c.Undone, c.Untold, c.Unfinished, sum[:], c.Record)
		for hash, data := range c.Files {
			t.exec("INSERT OR IGNORE INTO changed_files VALUES (?, ?, ?, ?)", c.Document, c.Turn, hash, data)
		}
	})
}

// A ChangesQuery picks among a document's changes. Any other field that is zero rules nothing out.
type ChangesQuery struct {
	Document int64
	Turn     string
	Untold   bool
	// Unfinished picks those of every document.
	Unfinished bool
	// Redoable leaves out those that have no undo to redo.
	Redoable bool
}

// Changes returns the records that a query picks, with the one that was undone last at the end.
func (s *Store) Changes(q ChangesQuery) (records [][]byte, err error) {
	const query = `SELECT hash, record FROM changes WHERE (document = ?1 OR ?4) AND ?2 IN ('', turn)
		AND untold >= ?3 AND unfinished >= ?4 AND undone >= ?5 ORDER BY undone, time`
	err = each(s.db, query, []any{q.Document, q.Turn, q.Untold, q.Unfinished, q.Redoable}, func(rows *sql.Rows) error {
		var stored, record []byte
		if err := rows.Scan(&stored, &record); err != nil {
			return err
		}
		if !matchesHash(record, stored) {
			return fmt.Errorf("%w: a turn's changes do not match their hash", errCorrupt)
		}
		records = append(records, record)
		return nil
	})
	return records, err
}

// ChangedFile returns one of the Files that were saved with a turn's changes.
func (s *Store) ChangedFile(document int64, turn, hash string) (data []byte, err error) {
	err = s.db.QueryRow("SELECT data FROM changed_files WHERE document = ? AND turn = ? AND hash = ?", document, turn, hash).Scan(&data)
	if err != nil {
		return nil, fmt.Errorf("reading a file that was kept: %w", err)
	}
	sum := sha256.Sum256(data)
	if hex.EncodeToString(sum[:]) != hash {
		return nil, fmt.Errorf("%w: a file that was kept does not match its hash", errCorrupt)
	}
	return data, nil
}

// expireChanges spares those of an undo that has yet to be taken back.
func (t *tx) expireChanges(before time.Time) {
	t.exec("DELETE FROM changes WHERE time < ? AND NOT unfinished", before.UnixMilli())
	t.exec("DELETE FROM changed_files WHERE (document, turn) NOT IN (SELECT document, turn FROM changes)")
}
