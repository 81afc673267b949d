// Package store keeps a work tree's state in one SQLite file: each document's
// snapshots and turns, receipts, deliveries and the event log.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"docsync/internal/errcode"
	"docsync/ipc"
)

// migrations[n] takes a store from format n to n+1. A released one never changes.
var migrations = []string{`
CREATE TABLE documents (
	id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, state TEXT NOT NULL DEFAULT '',
	editor TEXT NOT NULL DEFAULT '', waits INTEGER NOT NULL DEFAULT 0, swept INTEGER NOT NULL DEFAULT 0, updated INTEGER NOT NULL DEFAULT 0);
CREATE TABLE chunks (id INTEGER PRIMARY KEY, document INTEGER NOT NULL, hash BLOB NOT NULL, data BLOB NOT NULL);
CREATE UNIQUE INDEX chunks_by_hash ON chunks (document, hash);
CREATE TABLE versions (
	document INTEGER NOT NULL, id TEXT NOT NULL, parent TEXT NOT NULL, partial TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (document, id));
CREATE INDEX partial_versions ON versions (document) WHERE partial != '';
CREATE TABLE turns (document INTEGER NOT NULL, id TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (document, id));
CREATE TABLE receipts (
	key TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, document INTEGER NOT NULL, note TEXT NOT NULL, result TEXT NOT NULL,
	unknown TEXT NOT NULL, verdict TEXT NOT NULL, time INTEGER NOT NULL);
CREATE TABLE events (id INTEGER PRIMARY KEY, document INTEGER NOT NULL, time INTEGER NOT NULL, path TEXT NOT NULL, entry TEXT NOT NULL);
CREATE TABLE deliveries (
	id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, document INTEGER NOT NULL, target TEXT NOT NULL, turn TEXT NOT NULL,
	claim TEXT NOT NULL, message TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, due INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT 'null');
CREATE TABLE adapter_state (
	document INTEGER NOT NULL, target TEXT NOT NULL, claim TEXT NOT NULL, data BLOB, PRIMARY KEY (document, target, claim));
`}

// additions are the tables that an earlier docsync can do without. They leave the format's
// number as it is, since a hook manager may run an earlier release's hook on this store.
const additions = `
CREATE TABLE IF NOT EXISTS runs (document INTEGER NOT NULL, turn TEXT NOT NULL, time INTEGER NOT NULL, record TEXT NOT NULL, UNIQUE (document, turn));
` + changesTables

// Store is safe for concurrent use.
type Store struct {
	db       *sql.DB
	path     string
	writing  sync.Mutex
	unsynced bool // how the connection is set
	// prepared holds the statements of earlier transactions: parsing one costs more than running it.
	prepared map[string]*sql.Stmt
	// SetAside is the name under which a corrupt store was kept when this one replaced it.
	SetAside string
}

const fileName = "store.db"

// Open opens or makes the store in a folder. Only the holder of the daemon's lock may call it.
func Open(dir string) (*Store, error) {
	path := filepath.Join(dir, fileName)
	wasCondemned := os.Remove(path+condemnedSuffix) == nil
	if !wasCondemned {
		if s, err := open(path); !Corrupt(err) {
			return s, err
		}
	}
	aside := path + ".corrupt-" + time.Now().UTC().Format("20060102T150405.000")
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(path+suffix, aside+suffix); err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	s, err := open(path)
	if err == nil {
		s.SetAside = aside
	}
	return s, err
}

// condemnedSuffix names the empty file that marks a store as damaged.
const condemnedSuffix = ".condemned"

// Condemn has the next Open set the store aside, for damage that its own check does not see.
func (s *Store) Condemn() { _ = os.WriteFile(s.path+condemnedSuffix, nil, 0o600) }

func connect(path, query string) (*Store, int, error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=busy_timeout(5000)&" + query}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, 0, err
	}
	db.SetMaxOpenConns(1)
	var format int
	err = db.QueryRow("PRAGMA user_version").Scan(&format)
	if err == nil && format > len(migrations) {
		err = ipc.Errorf(errcode.NewerStore, "Install a newer docsync.", "%s has format %d, and this docsync reads up to %d", path, format, len(migrations))
	}
	if err != nil {
		db.Close()
		return nil, 0, explainLongPath(path, err)
	}
	return &Store{db: db, path: path, prepared: map[string]*sql.Stmt{}}, format, nil
}

// longestPath is SQLite's limit of 512 bytes, less the room that it keeps for the name of a journal.
const longestPath = 512 - len("-journal")

func explainLongPath(path string, err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	cannotOpen := ok && failure.Code()&0xff == sqlite3.SQLITE_CANTOPEN
	if !cannotOpen || len(path) <= longestPath {
		return err
	}
	return ipc.Errorf(errcode.BadPath, "Move the repository to a shorter path.",
		"the path of docsync's store has %d bytes, and SQLite opens none of more than %d: %s", len(path), longestPath, path)
}

var errCorrupt = errors.New("damaged data")

func open(path string) (*Store, error) {
	// Without fullfsync, macOS leaves a commit in the drive's cache, and a power cut could leave a document ahead of the store.
	s, format, err := connect(path, "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)&_pragma=secure_delete(ON)")
	if err != nil {
		return nil, err
	}
	var health string
	err = s.db.QueryRow("PRAGMA quick_check(1)").Scan(&health)
	if err == nil && health != "ok" {
		err = errCorrupt
	}
	for ; err == nil && format < len(migrations); format++ {
		err = s.exec(fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[format], format+1))
	}
	if err == nil {
		_, err = s.db.Exec(additions)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// OpenToRead opens a store that a daemon may be using.
func OpenToRead(dir string) (*Store, error) {
	s, _, err := connect(filepath.Join(dir, fileName), "mode=ro")
	return s, err
}

// Corrupt reports whether an error says that the store's file is damaged.
func Corrupt(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		if kind := e.Code() & 0xff; kind == sqlite3.SQLITE_CORRUPT || kind == sqlite3.SQLITE_NOTADB {
			return true
		}
	}
	return errors.Is(err, errCorrupt)
}

// Shrink gives back the memory of SQLite's cache.
func (s *Store) Shrink() { _, _ = s.db.Exec("PRAGMA shrink_memory") }

// Close closes the store.
func (s *Store) Close() error { return s.db.Close() }

// Expire drops finished receipts, events, and the records and changes of runs that are older than a time.
func (s *Store) Expire(before time.Time) error {
	return s.update(func(t *tx) {
		t.exec("DELETE FROM receipts WHERE time < ? AND unknown = '' AND document NOT IN (SELECT id FROM documents WHERE waits)", before.UnixMilli())
		t.exec("DELETE FROM runs WHERE time < ?", before.UnixMilli())
		t.expireChanges(before)
		t.exec("DELETE FROM events WHERE time < ? AND id < (SELECT max(id) - 10000 FROM events)", before.UnixMilli())
	})
}
