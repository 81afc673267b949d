package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"docsync/internal/turn"
)

func (t *tx) log(document int64, path string, entry turn.Entry) {
	data, _ := json.Marshal(entry)
	t.exec("INSERT INTO events (document, time, path, entry) VALUES (?, ?, ?, ?)", document, time.Now().UnixMilli(), path, string(data))
}

// Log adds an event that goes with no change of state.
func (s *Store) Log(path string, entry turn.Entry) error {
	return s.update(func(t *tx) {
		var document int64
		t.scan("SELECT coalesce((SELECT id FROM documents WHERE path = ?), 0)", []any{path}, &document)
		t.log(document, path, entry)
	})
}

// Events returns a document's events, or everyone's for the path "", oldest first.
func (s *Store) Events(path string) ([]json.RawMessage, error) {
	events := []json.RawMessage{}
	const query = `SELECT time, path, entry FROM events WHERE ?1 = '' OR path = ?1 OR document = (SELECT id FROM documents WHERE path = ?1) ORDER BY id`
	err := each(s.db, query, []any{path}, func(rows *sql.Rows) error {
		var when int64
		var path string
		var data []byte
		if err := rows.Scan(&when, &path, &data); err != nil {
			return err
		}
		var entry struct {
			Event  string
			Fields json.RawMessage
		}
		err := json.Unmarshal(data, &entry)
		name, _ := json.Marshal(path)
		event := fmt.Sprintf(`{"time":%q,"event":%q,"path":%s}`, time.UnixMilli(when).UTC().Format("2006-01-02T15:04:05.000Z"), entry.Event, name)
		if len(entry.Fields) > 0 {
			event = event[:len(event)-1] + "," + string(entry.Fields[1:])
		}
		events = append(events, json.RawMessage(event))
		return err
	})
	return events, err
}
