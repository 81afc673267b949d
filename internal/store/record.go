package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"docsync/internal/turn"
	"docsync/patch"
	"docsync/snapshot"
)

// A record is a value's JSON with its texts beside it.
type record[T any] struct {
	Value T                     `json:"value"`
	Texts map[string]storedText `json:"texts"`
	// Sum covers what the chunks' hashes do not: which chunks a text has, and the patches inside
	// the value. It is written last, by seal. Records of the first release have none.
	Sum string `json:"sum,omitempty"`
}

const sumField = `,"sum":"`

func checksum(data []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)) }

// seal returns a record's JSON, with the sum of all that stands before the sum.
func seal(r record[any]) (string, error) {
	data, err := json.Marshal(r)
	fields := bytes.TrimSuffix(data, []byte("}"))
	return string(fields) + sumField + checksum(fields) + `"}`, err
}

// unseal reads a record, and checks its sum if it has one.
func unseal[T any](data []byte) (r record[T], err error) {
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	if r.Sum == "" {
		return r, nil
	}
	fields, endsInSum := bytes.CutSuffix(data, []byte(sumField+r.Sum+`"}`))
	if !endsInSum || checksum(fields) != r.Sum {
		return r, fmt.Errorf("%w: a record does not match its checksum", errCorrupt)
	}
	return r, nil
}

type storedText struct {
	Chunks ref `json:"chunks,omitempty"`
	// Same names another text of the record that has the chunks.
	Same string `json:"same,omitempty"`
	// Unanswered is pairs of a first line and a count.
	Unanswered []int `json:"unanswered,omitempty"`
	Whole      bool  `json:"whole,omitempty"`
}

// parts points to the texts of a value.
type parts struct {
	docs      map[string]**patch.Document
	snapshots map[string]*snapshot.Snapshot
	response  *string
}

func stateParts(s *turn.State) parts {
	docs, snapshots := s.Texts()
	return parts{docs, snapshots, &s.Turn.Response}
}

func versionParts(v *turn.Version) parts {
	return parts{docs: map[string]**patch.Document{"synced": &v.Synced}, snapshots: map[string]*snapshot.Snapshot{"snapshot": &v.Snapshot}}
}

func turnParts(t *turn.Turn) parts { return parts{response: &t.Response} }

// encode stores a value's texts and returns its record. refs gains the texts that it used.
func (d *Document) encode(t *tx, value any, p parts, refs map[*patch.Document]ref) string {
	texts, names := map[string]storedText{}, map[*patch.Document]string{}
	put := func(name string, doc *patch.Document, text storedText) {
		if doc == nil {
			return
		}
		text.Same = names[doc]
		if text.Same == "" {
			if refs[doc] == nil {
				refs[doc] = d.refOf(t, doc)
			}
			text.Chunks, names[doc] = refs[doc], name
		}
		texts[name] = text
	}
	for _, name := range slices.Sorted(maps.Keys(p.docs)) {
		put(name, *p.docs[name], storedText{})
	}
	for _, name := range slices.Sorted(maps.Keys(p.snapshots)) {
		s := p.snapshots[name]
		put(name, s.Document(), storedText{Unanswered: pack(s.Unanswered()), Whole: s.Whole()})
	}
	if p.response != nil && *p.response != "" {
		texts["response"] = storedText{Chunks: d.putText(t, *p.response, &d.recentResponse)}
	}
	data, err := seal(record[any]{Value: value, Texts: texts})
	if t.err == nil {
		t.err = err
	}
	return data
}

// refOf stores a text, unless the state that was last saved had it.
func (d *Document) refOf(t *tx, doc *patch.Document) ref {
	if saved := d.refs[doc]; saved != nil {
		return saved
	}
	return d.putText(t, doc.Text(), &d.recent)
}

// decode reads a record, and fills in the value's texts.
func decode[T any](s *Store, data []byte, partsOf func(*T) parts) (T, error) {
	r, err := unseal[T](data)
	if err != nil {
		return r.Value, err
	}
	p := partsOf(&r.Value)
	docs := map[string]*patch.Document{}
	var last *patch.Document
	for name, stored := range r.Texts {
		if stored.Same != "" {
			continue
		}
		text, err := s.text(stored.Chunks)
		if err != nil {
			return r.Value, err
		}
		if name == "response" {
			*p.response = text
		} else {
			last = last.Reparse(text)
			docs[name] = last
		}
	}
	for name, stored := range r.Texts {
		doc := docs[name]
		if stored.Same != "" {
			doc = docs[stored.Same]
		}
		if into := p.docs[name]; into != nil {
			*into = doc
		} else if into := p.snapshots[name]; into != nil {
			*into = snapshot.Restore(doc, unpack(stored.Unanswered), stored.Whole)
		}
	}
	return r.Value, nil
}

// pack turns ascending lines into pairs of a first line and a count, and unpack turns those back.
func pack(lines []int) (runs []int) {
	for _, line := range lines {
		if n := len(runs); n > 0 && runs[n-2]+runs[n-1] == line {
			runs[n-1]++
		} else {
			runs = append(runs, line, 1)
		}
	}
	return runs
}

func unpack(runs []int) (lines []int) {
	for run := range slices.Chunk(runs, 2) {
		for n := range run[len(run)-1] {
			lines = append(lines, run[0]+n)
		}
	}
	return lines
}
