package changes

import (
	"bytes"
	"encoding/gob"
	"slices"

	"docsync/internal/errcode"
	"docsync/internal/store"
	"docsync/ipc"
)

// save stores a record, with the bytes that it needs and the store does not have yet.
func (k *Keeper) save(r *record, kept contents) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(r); err != nil {
		return err
	}
	row := store.Changes{Document: r.Turn.Document, Turn: r.Turn.ID, Record: data.Bytes(), Files: map[string][]byte{},
		Unfinished: r.unfinished() != nil, Synced: len(r.Operations) > 0,
		Untold: slices.ContainsFunc(r.Files, func(c change) bool { return c.Undone != c.ToldUndone })}
	if n := r.lastUndo(); n >= 0 {
		row.Undone = r.Operations[n].Time
	}
	for _, hash := range r.hashes() {
		if content, ok := kept[hash]; ok {
			row.Files[hash] = content
		}
	}
	return k.Journal.Checked(k.Store.SaveChanges(row))
}

func (r *record) hashes() (all []string) {
	for _, c := range r.Files {
		all = append(all, c.Before.Hash, c.After.Hash)
	}
	for _, op := range r.Operations {
		all = append(all, hashesOf(op.Steps)...)
	}
	return all
}

func hashesOf(steps []step) (all []string) {
	for _, s := range steps {
		all = append(all, s.From.Hash, s.To.Hash)
	}
	return all
}

// find returns the records that a query picks.
func (k *Keeper) find(query store.ChangesQuery) (records []*record, _ error) {
	rows, err := k.Store.Changes(query)
	if err != nil {
		return nil, k.Journal.Checked(err)
	}
	for _, row := range rows {
		r := &record{}
		if err := gob.NewDecoder(bytes.NewReader(row)).Decode(r); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// load returns a turn's record.
func (k *Keeper) load(t Turn) (*record, error) {
	if t.ID == "" {
		return nil, ipc.Errorf(errcode.NoRecord, "`docsync run FILE` takes one.", "this document has had no turn here")
	}
	records, err := k.find(store.ChangesQuery{Document: t.Document, Turn: t.ID})
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, ipc.Errorf(errcode.NoRecord, "`git diff` shows what is not committed, and `docsync log FILE` has the ids of the turns.",
			"nothing is known of what turn %.40q changed: that is kept for 30 days, and only for a turn whose agent docsync ran", t.ID)
	}
	return records[0], nil
}

// fetch reads the stored bytes of a turn's files into kept.
func (k *Keeper) fetch(t Turn, hashes []string, kept contents) error {
	for _, hash := range hashes {
		if _, isThere := kept[hash]; isThere || hash == "" {
			continue
		}
		data, err := k.Store.ChangedFile(t.Document, t.ID, hash)
		if err != nil {
			return k.Journal.Checked(err)
		}
		kept[hash] = data
	}
	return nil
}
