package store

import (
	"database/sql"
	"errors"
	"fmt"

	"docsync/internal/fault"
)

// A tx remembers its first error, so that a list of statements reads as one.
type tx struct {
	*sql.Tx
	err      error
	prepared map[string]*sql.Stmt
	new      []string // the queries that were not prepared
}

func (t *tx) statement(query string) (statement *sql.Stmt) {
	if t.err != nil {
		return nil
	}
	if known := t.prepared[query]; known != nil {
		return t.Stmt(known)
	}
	t.new = append(t.new, query)
	statement, t.err = t.Prepare(query)
	return statement
}

func (t *tx) exec(query string, args ...any) {
	statement := t.statement(query)
	if t.err == nil {
		_, t.err = statement.Exec(args...)
	}
}

func (t *tx) scan(query string, args []any, into ...any) {
	statement := t.statement(query)
	if t.err == nil {
		t.err = statement.QueryRow(args...).Scan(into...)
	}
}

// update is durable when it returns.
func (s *Store) update(change func(*tx)) error { return s.transact(true, change) }

func (s *Store) transact(synced bool, change func(*tx)) error {
	if err := fault.At("store"); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.setSynced(synced); err != nil {
		return err
	}
	begun, err := s.db.Begin()
	if err != nil {
		return err
	}
	t := &tx{Tx: begun, prepared: s.prepared}
	change(t)
	if t.err != nil {
		_ = t.Rollback()
		return fmt.Errorf("writing the store: %w", t.err)
	}
	if err := t.Commit(); err != nil {
		return fmt.Errorf("writing the store: %w", err)
	}
	_ = fault.At("stored")
	for _, query := range t.new { // only now is the one connection free
		if s.prepared[query] == nil {
			s.prepared[query], _ = s.db.Prepare(query)
		}
	}
	return nil
}

// setSynced sets whether the connection's commits wait for the disk. The caller holds s.writing.
func (s *Store) setSynced(synced bool) error {
	isSynced := !s.unsynced
	if isSynced == synced {
		return nil
	}
	pragmas := "PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 1000"
	if !synced {
		pragmas = "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 20000"
	}
	if _, err := s.db.Exec(pragmas); err != nil {
		return err
	}
	s.unsynced = !synced
	return nil
}

func (s *Store) exec(query string, args ...any) error {
	return s.update(func(t *tx) { t.exec(query, args...) })
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// each calls visit for every row. visit must not use the store.
func each(q querier, query string, args []any, visit func(*sql.Rows) error) error {
	rows, err := q.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func ignoreNoRows(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}
