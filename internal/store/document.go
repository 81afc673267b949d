package store

import (
	"database/sql"
	"time"

	"docsync/internal/turn"
	"docsync/patch"
)

// Document is one document's part of the store. One goroutine at a time may use it.
type Document struct {
	id   int64
	Path string

	store  *Store
	chunks map[hash]int64          // nil until needed
	refs   map[*patch.Document]ref // the texts of the state as last saved
	swept  int                     // how many chunks the last sweep left

	recent, recentResponse recentChunks // of the last document text, and of the last response
}

// ID is 0 until something is saved.
func (d *Document) ID() int64 { return d.id }

// Summary is what the store knows of a document without loading it.
type Summary struct {
	ID      int64
	Path    string
	Waits   bool
	Updated time.Time
}

// Documents lists the documents that have a state, by path.
func (s *Store) Documents() (all []Summary, err error) {
	err = each(s.db, "SELECT id, path, waits, updated FROM documents WHERE state != '' ORDER BY path", nil, func(rows *sql.Rows) error {
		var d Summary
		var updated int64
		err := rows.Scan(&d.ID, &d.Path, &d.Waits, &updated)
		d.Updated = time.UnixMilli(updated)
		all = append(all, d)
		return err
	})
	return all, err
}

// Known reports whether a path has a state, and whether it has had a turn.
func (s *Store) Known(path string) (state, turns bool, err error) {
	err = s.db.QueryRow("SELECT state != '', coalesce(json_extract(nullif(state, ''), '$.value.turn.id'), '') != '' FROM documents WHERE path = ?", path).Scan(&state, &turns)
	return state, turns, ignoreNoRows(err)
}

// Load returns a document's state, which is zero for a path that has none.
func (s *Store) Load(path string) (d *Document, state turn.State, err error) {
	d = &Document{Path: path, store: s}
	var data []byte
	err = ignoreNoRows(s.db.QueryRow("SELECT id, state, swept FROM documents WHERE path = ?", path).Scan(&d.id, &data, &d.swept))
	if err == nil && len(data) > 0 {
		state, err = decode(s, data, stateParts)
	}
	return d, state, err
}

// Change is what is saved in one transaction with a state.
type Change struct {
	turn.Effects
	Receipts   []Receipt
	Deliveries []Delivery
	// Unsynced is for a piece of a stream on its way to an editor. It outlasts the
	// daemon's death, but like the buffer, not a power cut. The next change syncs it.
	Unsynced bool
}

// Save stores a state and its effects, all or nothing.
func (d *Document) Save(state turn.State, c Change) error {
	refs, id := map[*patch.Document]ref{}, d.id
	err := d.store.transact(!c.Unsynced, func(t *tx) {
		if d.id == 0 {
			t.scan("INSERT INTO documents (path) VALUES (?) ON CONFLICT DO UPDATE SET path = path RETURNING id", []any{d.Path}, &d.id)
		}
		encoded := ""
		if !state.Version.IsZero() {
			encoded = d.encode(t, state, stateParts(&state), refs)
		}
		agentIsAtWork := state.Turn.Active() && state.Turn.Child
		t.exec("UPDATE documents SET state = ?, waits = ?, updated = ? WHERE id = ?",
			encoded, state.Waits() || agentIsAtWork, time.Now().UnixMilli(), d.id)
		d.saveChange(t, state.Turn.ID, c, refs)
		if !state.Turn.Active() && d.chunks != nil {
			d.sweep(t)
		}
	})
	if err != nil {
		// The transaction was rolled back, so the rows that it made are not there.
		d.id, d.chunks, d.refs = id, nil, nil
		return err
	}
	d.refs = refs
	return nil
}

// saveChange stores what goes with a state whose latest turn has that id.
func (d *Document) saveChange(t *tx, turnID string, c Change, refs map[*patch.Document]ref) {
	for _, k := range c.Keep {
		partial := ""
		if k.Partial {
			partial = turnID
		}
		t.exec(`INSERT INTO versions VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record, partial = excluded.partial`,
			d.id, k.Doc().ID(), k.Parent, partial, d.encode(t, k.Version, versionParts(&k.Version), refs))
	}
	for _, n := range c.Notices {
		if n.Phase == turn.Written { // the middle of an earlier stream keeps only its place in the line of ids
			t.exec("UPDATE versions SET record = '', partial = '' WHERE document = ? AND partial != '' AND partial != ?", d.id, n.Turn.ID)
		}
	}
	for _, earlier := range c.Turns {
		t.exec("INSERT OR REPLACE INTO turns VALUES (?, ?, ?)", d.id, earlier.ID, d.encode(t, earlier, turnParts(&earlier), refs))
	}
	for _, r := range c.Receipts {
		r.Document = d.id
		t.putReceipt(r)
	}
	for _, done := range c.Done {
		t.exec("UPDATE receipts SET note = ? WHERE key = ?", DoneNote(done.Err), done.Key)
	}
	for _, delivery := range c.Deliveries {
		t.putDelivery(d.id, delivery)
	}
	for _, entry := range c.Log {
		t.log(d.id, d.Path, entry)
	}
}

// Version returns the snapshot that is stored under a boundary id.
func (d *Document) Version(id string) (turn.Version, bool, error) {
	return lookUp(d, "SELECT record FROM versions WHERE document = ? AND id = ?", id, versionParts)
}

// Turn returns a turn other than the state's own.
func (d *Document) Turn(id string) (turn.Turn, bool, error) {
	return lookUp(d, "SELECT record FROM turns WHERE document = ? AND id = ?", id, turnParts)
}

func lookUp[T any](d *Document, query, id string, partsOf func(*T) parts) (value T, ok bool, err error) {
	var data []byte
	if err := d.store.db.QueryRow(query, d.id, id).Scan(&data); err != nil || len(data) == 0 {
		return value, false, ignoreNoRows(err)
	}
	value, err = decode(d.store, data, partsOf)
	return value, err == nil, err
}

// Precedes reports whether one boundary id is an ancestor of another.
func (d *Document) Precedes(id, of string) (yes bool, err error) {
	err = d.store.db.QueryRow(`WITH RECURSIVE line (id) AS (
		SELECT ?2 UNION SELECT parent FROM line CROSS JOIN versions ON versions.document = ?1 AND versions.id = line.id)
		SELECT EXISTS (SELECT 1 FROM line WHERE id = ?3)`, d.id, of, id).Scan(&yes)
	return yes, err
}

// Rename moves the document to a path that has no state, and saves the state that goes with that.
func (d *Document) Rename(path string, state turn.State) error {
	err := d.store.update(func(t *tx) {
		t.exec("UPDATE documents SET editor = coalesce((SELECT editor FROM documents WHERE path = ?), '') WHERE id = ?", path, d.id)
		t.exec("DELETE FROM documents WHERE path = ?", path)
		t.exec("UPDATE documents SET path = ?, state = ? WHERE id = ?", path, d.encode(t, state, stateParts(&state), map[*patch.Document]ref{}), d.id)
		t.log(d.id, path, turn.Entry{Event: "renamed", Fields: map[string]any{"from": d.Path}})
	})
	d.chunks, d.refs = nil, nil
	if err == nil {
		d.Path = path
	}
	return err
}

// Forget erases everything that is stored of the document, from the files too.
func (d *Document) Forget() error {
	err := d.store.update(func(t *tx) {
		for _, table := range []string{"chunks", "versions", "turns", "runs", "changes", "changed_files", "receipts", "events", "deliveries", "adapter_state"} {
			t.exec("DELETE FROM "+table+" WHERE document = ? AND document != 0", d.id)
		}
		t.exec("UPDATE documents SET state = '', waits = 0, swept = 0 WHERE id = ?", d.id)
		t.log(d.id, d.Path, turn.Entry{Event: "forgotten"})
	})
	d.chunks, d.refs, d.swept = nil, nil, 0
	if err != nil {
		return err
	}
	_, err = d.store.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

// Editor returns what SetEditor last stored for a path.
func (s *Store) Editor(path string) (editor string, err error) {
	err = ignoreNoRows(s.db.QueryRow("SELECT editor FROM documents WHERE path = ?", path).Scan(&editor))
	return editor, err
}

// SetEditor stores which editor a path is attached to, or "" for none.
func (s *Store) SetEditor(path, editor string) error {
	return s.exec("INSERT INTO documents (path, editor) VALUES (?, ?) ON CONFLICT DO UPDATE SET editor = excluded.editor", path, editor)
}

// ForgetEditors stores that no editor is attached to any path.
func (s *Store) ForgetEditors() error {
	return s.exec("UPDATE documents SET editor = '' WHERE editor != ''")
}
