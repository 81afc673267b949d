package store

import (
	"database/sql"
	"encoding/json"
	"time"

	"docsync/ipc"
)

// Delivery is a message that an adapter has yet to deliver.
type Delivery struct {
	ipc.Delivery
	Document int64
	Path     string
	Claim    string // the turn, or the continuation of it, that the message belongs to
	Message  string // JSON
	Due      time.Time
}

func (t *tx) putDelivery(document int64, d Delivery) {
	t.exec("INSERT OR IGNORE INTO deliveries (key, document, target, turn, claim, message) VALUES (?, ?, ?, ?, ?, ?)", d.Key, document, d.Target, d.Turn, d.Claim, d.Message)
	// Each claim has a row of its own, so a late retry of one turn cannot touch the next one's.
	t.exec("INSERT OR IGNORE INTO adapter_state VALUES (?, ?, ?, NULL)", document, d.Target, d.Claim)
}

// Deliveries lists what is undelivered, oldest first, without the messages.
func (s *Store) Deliveries() ([]Delivery, error) { return s.deliveries("''", "ORDER BY deliveries.id") }

// NextDelivery returns a document's oldest delivery to a target, or the zero Delivery.
func (s *Store) NextDelivery(document int64, target string) (Delivery, error) {
	all, err := s.deliveries("message", "WHERE document = ? AND target = ? ORDER BY deliveries.id LIMIT 1", document, target)
	if len(all) == 0 {
		return Delivery{}, err
	}
	return all[0], err
}

func (s *Store) deliveries(message, which string, args ...any) (all []Delivery, err error) {
	query := "SELECT key, document, path, target, turn, claim, " + message + ", attempts, due, error FROM deliveries JOIN documents ON documents.id = document " + which
	err = each(s.db, query, args, func(rows *sql.Rows) error {
		var d Delivery
		var due int64
		var failure []byte
		if err := rows.Scan(&d.Key, &d.Document, &d.Path, &d.Target, &d.Turn, &d.Claim, &d.Message, &d.Attempts, &due, &failure); err != nil {
			return err
		}
		err := json.Unmarshal(failure, &d.Error)
		d.Due = time.UnixMilli(due)
		all = append(all, d)
		return err
	})
	return all, err
}

// UpdateDelivery stores a delivery's message, attempts, due time and error, unless it has been moved.
func (s *Store) UpdateDelivery(d Delivery) error {
	return s.exec("UPDATE deliveries SET message = ?, attempts = ?, due = ?, error = ? WHERE key = ? AND target = ?",
		d.Message, d.Attempts, d.Due.UnixMilli(), DoneNote(d.Error), d.Key, d.Target)
}

// MoveDeliveries empties the queue that d is in. Its messages of one phase go to another
// target, in their order and under their keys, unless that target is waiting for them too.
func (s *Store) MoveDeliveries(d Delivery, to, phase string) error {
	return s.update(func(t *tx) {
		const wanted = "document = ?1 AND json_extract(message, '$.Phase') = ?4"
		t.exec("UPDATE deliveries SET target = ?3, due = 0, error = 'null', attempts = min(attempts, 1) WHERE target = ?2 AND "+wanted+
			" AND claim NOT IN (SELECT claim FROM deliveries WHERE target = ?3 AND "+wanted+")", d.Document, d.Target, to, phase)
		t.exec("DELETE FROM deliveries WHERE document = ? AND target = ?", d.Document, d.Target)
	})
}

// DeleteDelivery ends a delivery.
func (s *Store) DeleteDelivery(key string) error {
	return s.exec("DELETE FROM deliveries WHERE key = ?", key)
}

// AdapterState is one adapter's memory of a turn and of its document. Only the adapter reads the bytes.
type AdapterState struct {
	store          *Store
	delivery       Delivery
	turn, document []byte
}

// AdapterState loads the memory that goes with a delivery.
func (s *Store) AdapterState(d Delivery) (*AdapterState, error) {
	a := &AdapterState{store: s, delivery: d}
	const row = "(SELECT data FROM adapter_state WHERE document = ?1 AND target = ?2 AND claim = "
	return a, s.db.QueryRow("SELECT "+row+"?3), "+row+"'')", d.Document, d.Target, d.Claim).Scan(&a.turn, &a.document)
}

// Turn is empty at the start of each turn and continuation.
func (a *AdapterState) Turn() []byte { return a.turn }

// Document lasts as long as the document.
func (a *AdapterState) Document() []byte { return a.document }

// Save replaces both, durably.
func (a *AdapterState) Save(turn, document []byte) error {
	d := a.delivery
	err := a.store.exec("INSERT OR REPLACE INTO adapter_state VALUES (?1, ?2, ?3, ?4), (?1, ?2, '', ?5)", d.Document, d.Target, d.Claim, turn, document)
	if err == nil {
		a.turn, a.document = turn, document
	}
	return err
}
