package store

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"
)

// A ref is a text: the ids of its chunks. Versions of a document share nearly
// all their chunks, so a turn adds little more than its own size.
type ref []int64

// A hash finds a chunk that is stored already, and shows that one that is read is undamaged.
type hash [16]byte

func hashOf(chunk []byte) hash {
	sum := sha256.Sum256(chunk)
	return hash(sum[:len(hash{})])
}

func matchesHash(data, stored []byte) bool {
	actual := hashOf(data)
	return bytes.Equal(stored, actual[:])
}

// A wholeChunk is one that ended before its text did, and so ends there in any text.
type wholeChunk struct {
	text string
	id   int64
}

// firstChunkLength returns the length of a text's first chunk. It ends where the content
// says, so that an insertion changes only the chunks near it.
func firstChunkLength(text string) int {
	const least, most = 2 << 10, 32 << 10
	for at := least; at < min(len(text), most); {
		n := strings.IndexByte(text[at:min(len(text), most)], '\n')
		if n < 0 {
			break
		}
		at += n + 1
		// About one line in 32 ends a chunk, going by its last 64 bytes.
		if crc32.ChecksumIEEE([]byte(text[at-64:at]))%32 == 0 {
			return at
		}
	}
	return min(len(text), most)
}

// recentChunks are the chunks of a recent text, by how they start. They need no cutting or hashing.
type recentChunks map[string]wholeChunk

// putText stores a text. known is what the last text of its kind was cut into, and is brought up to date.
func (d *Document) putText(t *tx, text string, known *recentChunks) ref {
	if d.chunks == nil && t.err == nil {
		d.loadChunkIDs(t)
	}
	r := ref{}
	var buffer []byte
	recent := make(recentChunks, len(*known))
	for text != "" && t.err == nil {
		start := text[:min(len(text), 128)]
		chunk, isKnown := (*known)[start]
		isKnown = isKnown && strings.HasPrefix(text, chunk.text)
		length := len(chunk.text)
		if !isKnown {
			length = firstChunkLength(text)
			buffer = append(buffer[:0], text[:length]...)
			chunk.id = d.putChunk(t, buffer)
		}
		// A known chunk is taken from the new text too, so that the old one can be freed.
		chunk.text, text = text[:length], text[length:]
		r = append(r, chunk.id)
		if isKnown || text != "" {
			recent[start] = chunk
		}
	}
	if 2*len(recent) > len(*known) { // else this was a small text beside larger ones
		*known = recent
	}
	return r
}

// loadChunkIDs reads which chunks the document has.
func (d *Document) loadChunkIDs(t *tx) {
	d.chunks, d.recent, d.recentResponse = map[hash]int64{}, nil, nil
	t.err = each(t, "SELECT id, hash FROM chunks WHERE document = ?", []any{d.id}, func(rows *sql.Rows) error {
		var id int64
		var sum []byte
		if err := rows.Scan(&id, &sum); err != nil || len(sum) != len(hash{}) {
			return errCorrupt
		}
		d.chunks[hash(sum)] = id
		return nil
	})
}

// putChunk returns a chunk's id, and stores it if it is new.
func (d *Document) putChunk(t *tx, chunk []byte) int64 {
	key := hashOf(chunk)
	id, isStored := d.chunks[key]
	if !isStored {
		t.scan("INSERT INTO chunks (document, hash, data) VALUES (?, ?, ?) RETURNING id", []any{d.id, key[:], chunk}, &id)
		d.chunks[key] = id
	}
	return id
}

// text reads a text, and checks each chunk against its hash. SQLite notices damage only to its own structure.
func (s *Store) text(r ref) (string, error) {
	ids, _ := json.Marshal(r) // a list of numbers always has a JSON form
	var text strings.Builder
	found := 0
	const query = "SELECT hash, data FROM json_each(?) AS r CROSS JOIN chunks ON chunks.id = r.value"
	err := each(s.db, query, []any{string(ids)}, func(rows *sql.Rows) error {
		var stored, chunk sql.RawBytes
		if err := rows.Scan(&stored, &chunk); err != nil {
			return err
		}
		if !matchesHash(chunk, stored) {
			return fmt.Errorf("%w: a text does not match its hash", errCorrupt)
		}
		text.Write(chunk)
		found++
		return nil
	})
	if err != nil {
		return "", err
	}
	if found != len(r) {
		return "", fmt.Errorf("%w: a part of a text is missing", errCorrupt)
	}
	return text.String(), nil
}

// sweep deletes the chunks that nothing refers to, once they may be half of all.
func (d *Document) sweep(t *tx) {
	if t.err != nil || len(d.chunks) < 2*d.swept+64 {
		return
	}
	used := map[int64]bool{}
	const records = `SELECT state FROM documents WHERE id = ?1 AND state != '' UNION ALL SELECT record FROM versions WHERE document = ?1 AND record != ''
		UNION ALL SELECT record FROM turns WHERE document = ?1`
	t.err = each(t, records, []any{d.id}, func(rows *sql.Rows) error {
		var data []byte
		if err := rows.Scan(&data); err != nil {
			return err
		}
		r, err := unseal[json.RawMessage](data)
		for _, text := range r.Texts {
			for _, id := range text.Chunks {
				used[id] = true
			}
		}
		return err
	})
	for key, id := range d.chunks {
		if !used[id] {
			t.exec("DELETE FROM chunks WHERE id = ?", id)
			delete(d.chunks, key)
		}
	}
	d.swept, d.recent, d.recentResponse = len(d.chunks), nil, nil
	t.exec("UPDATE documents SET swept = ? WHERE id = ?", d.swept, d.id)
}
