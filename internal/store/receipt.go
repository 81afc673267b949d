package store

import (
	"database/sql"
	"encoding/json"
	"time"

	"docsync/ipc"
)

// Receipt is what is known of a request that changes something.
type Receipt struct {
	Key, Fingerprint string
	Document         int64
	Note             string // how far it has come
	Result           string // JSON, once it is done
	// Unknown is set while a step is under way that cannot be looked up
	// afterwards. It is the error to report, as JSON.
	Unknown string
	// Verdict is the person's word on that step: "landed" or "retry".
	Verdict string
}

// DoneNote is the note of a job that has ended: its error as JSON, which is "null" for none.
func DoneNote(err *ipc.Error) string {
	note, _ := json.Marshal(err)
	return string(note)
}

func (t *tx) putReceipt(r Receipt) {
	t.exec("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		r.Key, r.Fingerprint, r.Document, r.Note, r.Result, r.Unknown, r.Verdict, time.Now().UnixMilli())
}

// PutReceipt stores a receipt.
func (s *Store) PutReceipt(r Receipt) error { return s.update(func(t *tx) { t.putReceipt(r) }) }

// DeleteReceipt frees a key.
func (s *Store) DeleteReceipt(key string) error {
	return s.exec("DELETE FROM receipts WHERE key = ?", key)
}

// Receipt returns the receipt with that key, or the zero Receipt.
func (s *Store) Receipt(key string) (Receipt, error) {
	all, err := s.receipts("key = ?", key)
	if len(all) == 0 {
		return Receipt{}, err
	}
	return all[0], err
}

// UnknownReceipts lists those whose Unknown is set.
func (s *Store) UnknownReceipts() ([]Receipt, error) {
	return s.receipts("unknown != '' ORDER BY time")
}

func (s *Store) receipts(where string, args ...any) (all []Receipt, err error) {
	err = each(s.db, "SELECT key, fingerprint, document, note, result, unknown, verdict FROM receipts WHERE "+where, args, func(rows *sql.Rows) error {
		var r Receipt
		err := rows.Scan(&r.Key, &r.Fingerprint, &r.Document, &r.Note, &r.Result, &r.Unknown, &r.Verdict)
		all = append(all, r)
		return err
	})
	return all, err
}
