package main

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"

	"docsync/ipc"
)

// A buffer is a fake editor with doc.md open, written from docs/protocol.md.
type buffer struct {
	p     *project
	id    string
	pid   int
	plain bool // it sends no "saved"

	mu    sync.Mutex
	conn  *ipc.Conn
	lines []string
	file  string // as it was loaded or saved
	seq   int
	last  string
	// fate says what happens to the next patch: "" (it is applied), "lost", "unacknowledged", "busy", "stale" or "ignored".
	fate    func() string
	patched func(ipc.EditorPatch)
	loaded  func() // runs between a reload and its report
	status  ipc.Status
}

func (p *project) openBuffer(id string) *buffer {
	b := &buffer{p: p, id: id, pid: os.Getpid(), fate: func() string { return "" }, patched: func(ipc.EditorPatch) {}}
	b.load()
	p.t.Cleanup(func() { b.with(b.drop) })
	return b
}

func (b *buffer) with(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}

func (b *buffer) load() {
	b.file, b.last = b.p.read("doc.md"), ""
	b.lines = strings.Split(b.file, "\n")
}

func (b *buffer) text() (text string) {
	b.with(func() { text = strings.Join(b.lines, "\n") })
	return text
}

func (b *buffer) shown() (status ipc.Status) {
	b.with(func() { status = b.status })
	return status
}

// connect attaches the buffer, unless it is attached.
func (b *buffer) connect() *buffer {
	b.mu.Lock()
	conn := b.conn
	b.mu.Unlock()
	if conn != nil {
		select {
		case <-conn.Done():
		default:
			return b
		}
	}
	if conn, err := ipc.Dial(context.Background(), b.p.endpoint(), b.handle); err == nil {
		b.with(func() { b.conn = conn; b.open() })
		_ = conn.Call(context.Background(), "hello", nil, nil) // it is answered after the open
	}
	return b
}

func (b *buffer) drop() {
	if b.conn != nil {
		b.conn.Close()
		b.conn = nil
	}
}

func (b *buffer) notify(method string, message ipc.Buffer) {
	if message.Path = "doc.md"; b.conn != nil {
		_ = b.conn.Notify(method, message)
	}
}

func (b *buffer) open() {
	b.seq++
	var saved []string
	if !b.plain {
		saved = strings.Split(b.file, "\n")
	}
	b.notify("editor/open", ipc.Buffer{Lines: b.lines, Saved: saved, EOL: "\n", Encoding: "utf-8", PID: b.pid, Editor: b.id, Last: b.last, Seq: b.seq})
}

func (b *buffer) change(patch string, changes ...ipc.LineChange) {
	for _, c := range changes {
		b.lines = slices.Replace(b.lines, c.Start, c.End, c.Lines...)
	}
	b.seq++
	b.notify("editor/change", ipc.Buffer{Seq: b.seq, Changes: changes, Patch: patch})
}

// typeAbove types a line above another.
func (b *buffer) typeAbove(other, line string) {
	b.with(func() {
		at := slices.Index(b.lines, other)
		b.change("", ipc.LineChange{Start: at, End: at, Lines: []string{line}})
	})
}

func (b *buffer) save() {
	b.file = strings.Join(b.lines, "\n")
	b.p.write("doc.md", b.file)
	b.notify("editor/saved", ipc.Buffer{})
}

func (b *buffer) handle(_ context.Context, conn *ipc.Conn, method string, params json.RawMessage) (any, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if conn != b.conn {
		return nil, ipc.ErrClosed
	}
	switch method {
	case "editor/patch":
		var p ipc.EditorPatch
		_ = json.Unmarshal(params, &p)
		b.patch(p)
	case "editor/save":
		var request ipc.EditorRequest
		if _ = json.Unmarshal(params, &request); !request.Force && b.p.read("doc.md") != b.file {
			return nil, ipc.Errorf("failed", "", "the file has changed")
		}
		b.save()
	case "editor/reload":
		if strings.Join(b.lines, "\n") == b.file {
			if b.load(); b.loaded != nil {
				b.loaded()
			}
			b.open()
		}
	case "editor/reopen":
		b.open()
	case "editor/status":
		b.status = ipc.Status{}
		_ = json.Unmarshal(params, &b.status)
	}
	return nil, nil
}

func (b *buffer) patch(p ipc.EditorPatch) {
	fate := b.fate()
	if fate == "lost" || fate == "unacknowledged" {
		b.drop()
	}
	switch {
	case fate == "lost" || fate == "ignored":
	case fate == "busy":
		b.notify("editor/refused", ipc.Buffer{Patch: p.Patch, Reason: "busy"})
	case p.Base != b.seq || fate == "stale":
		b.notify("editor/refused", ipc.Buffer{Patch: p.Patch, Reason: "stale"})
	default:
		var changes []ipc.LineChange
		for _, e := range slices.Backward(p.Edits) { // every text here ends in a newline
			lines := strings.Split(e.Text, "\n")
			changes = append(changes, ipc.LineChange{Start: e.Line, End: e.Line + e.Delete, Lines: lines[:len(lines)-1]})
		}
		b.last = p.Patch
		b.change(p.Patch, changes...)
		b.patched(p)
	}
}
