package store

// NameOfTurn returns the path of the document that has a turn, or "". It tries the likely path first, since searching all is slow.
func (s *Store) NameOfTurn(id, likely string) (path string, err error) {
	const owners = `SELECT path FROM documents WHERE (json_extract(nullif(state, ''), '$.value.turn.id') = ?1
		OR EXISTS (SELECT 1 FROM turns WHERE turns.document = documents.id AND turns.id = ?1))`
	err = ignoreNoRows(s.db.QueryRow(owners+" AND path = ?2", id, likely).Scan(&path))
	if err == nil && path == "" {
		err = ignoreNoRows(s.db.QueryRow(owners, id).Scan(&path))
	}
	return path, err
}
