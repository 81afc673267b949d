package live

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// patience bounds a wait that ends at once unless the test has failed.
const patience = 30 * time.Second

// A host serves one File over a real socket, as the daemon does.
type host struct {
	*File
	t        *testing.T
	endpoint ipc.Endpoint

	mu         sync.Mutex
	remembered string
	peers      map[string]*ipc.Conn           // by editor
	known      atomic.Pointer[patch.Document] // the text that docsync last saw
}

func newHost(t *testing.T, text string) *host {
	path := filepath.Join(t.TempDir(), "doc.md")
	save(path, text)
	return openHost(t, path, "")
}

func openHost(t *testing.T, path, attachment string) *host {
	h := &host{t: t, remembered: attachment, peers: map[string]*ipc.Conn{}}
	h.File = Open(path, attachment, func(attachment string) error {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.remembered = attachment
		return nil
	})
	server := &ipc.Server{Handler: h.handle}
	var err error
	if h.endpoint, err = server.Listen(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return h
}

func (h *host) handle(_ context.Context, c *ipc.Conn, method string, params json.RawMessage) (any, error) {
	if method == "hello" {
		return nil, nil
	}
	var b ipc.Buffer
	if err := json.Unmarshal(params, &b); err != nil {
		return nil, err
	}
	if method != "editor/open" {
		h.Report(c, method, b)
		return nil, nil
	}
	h.mu.Lock()
	h.peers[b.Editor] = c
	h.mu.Unlock()
	role, err := h.Attach(c, b, h.known.Load)
	return ipc.OpenResult{Role: role}, err
}

// Read is for a work tree that no other program has.
func (h *host) Read(pending string) turn.Live {
	return h.File.Read(pending, func() bool { return false })
}

func (h *host) attachment() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.remembered
}

// startWrite plans the write "w", which inserts the line "answer" into the live text as it now is.
func (h *host) startWrite(line int) {
	h.t.Helper()
	h.writeOn(h.Read(""), "w", line)
}

func (h *host) writeOn(from turn.Live, id string, line int) {
	h.t.Helper()
	if from.Doc == nil {
		h.t.Fatalf("there is no live text: %v", from.Err)
	}
	edits := []patch.Edit{{Line: line, Text: "answer\n"}}
	h.Write(from, &turn.Write{ID: id, Edits: edits, Result: from.Doc.Apply(edits)}, func() bool { return false })
}

func (h *host) wantText(want string) turn.Live {
	h.t.Helper()
	live := h.Read("")
	if live.Doc == nil {
		h.t.Fatalf("there is no live text: %v", live.Err)
	}
	if live.Doc.Text() != want {
		h.t.Fatalf("the live text is %q, want %q", live.Doc.Text(), want)
	}
	return live
}

func (h *host) wantFile(want string) {
	h.t.Helper()
	if got := content(h.path); got != want {
		h.t.Fatalf("the file holds %q, want %q", got, want)
	}
}

func (h *host) wantOutcome(id string, want turn.Outcome) {
	h.t.Helper()
	if got := h.Read(id).Write; got != want {
		h.t.Fatalf("write %s has outcome %d, want %d", id, got, want)
	}
}

func (h *host) wantHeld(reason string) {
	h.t.Helper()
	live := h.Read("")
	if live.Doc != nil || live.Err == nil || !strings.Contains(live.Err.Message, reason) {
		h.t.Fatalf("want no text because of %q; the error is %v", reason, live.Err)
	}
}

func (h *host) isRefreshing() bool {
	h.File.mu.Lock()
	defer h.File.mu.Unlock()
	return h.owner().merge.refreshing
}

// readUntil reads the live text after each change, as a waiting turn does, until a condition holds.
func (h *host) readUntil(done func(turn.Live) bool) {
	h.t.Helper()
	for {
		changed := h.Changed()
		if done(h.Read("")) {
			return
		}
		receive(h.t, changed)
	}
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("what the test waits for never happens")
		panic("unreachable")
	}
}

// A plugin is the editor's end of the socket. The test says what it reports, and when it answers.
type plugin struct {
	host   *host
	id     string
	window string
	pid    int
	conn   *ipc.Conn
	seq    int
	inbox  chan message
}

// A message is one from the daemon. A request waits for its answer.
type message struct {
	method string
	params json.RawMessage
	answer chan error
}

func (h *host) connect(id string) *plugin {
	p := &plugin{host: h, id: id, pid: os.Getpid(), inbox: make(chan message, 16)}
	var err error
	p.conn, err = ipc.Dial(h.t.Context(), h.endpoint, func(ctx context.Context, _ *ipc.Conn, method string, params json.RawMessage) (any, error) {
		m := message{method, params, make(chan error, 1)}
		p.inbox <- m
		if !slices.Contains([]string{"editor/flush", "editor/save", "editor/reload"}, method) {
			return nil, nil
		}
		select {
		case err := <-m.answer:
			return nil, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { p.conn.Close() })
	return p
}

// attach connects an editor that has a text in its buffer.
func (h *host) attach(id, text string) *plugin {
	p := h.connect(id)
	p.open(text)
	return p
}

func (p *plugin) open(text string) (role string) {
	p.host.t.Helper()
	var result ipc.OpenResult
	b := ipc.Buffer{Path: "doc.md", Editor: p.id, Window: p.window, PID: p.pid, Seq: p.seq, Lines: strings.Split(text, "\n")}
	if err := p.conn.Call(p.host.t.Context(), "editor/open", b, &result); err != nil {
		p.host.t.Fatal(err)
	}
	return result.Role
}

// notify sends a report, and does not wait for it to be taken.
func (p *plugin) notify(method string, b ipc.Buffer) {
	b.Path = "doc.md"
	if err := p.conn.Notify(method, b); err != nil {
		p.host.t.Fatal(err)
	}
}

// sync returns when both ends have taken everything that was sent before. No request may be unanswered.
func (p *plugin) sync() {
	if err := p.conn.Call(p.host.t.Context(), "hello", nil, nil); err != nil {
		p.host.t.Fatal(err)
	}
}

func (p *plugin) report(method string, b ipc.Buffer) {
	p.notify(method, b)
	p.sync()
}

// insertion is the next change: a new line that the person types or, with an id, that a patch brings.
func (p *plugin) insertion(at int, line, patchID string) ipc.Buffer {
	p.seq++
	return ipc.Buffer{Seq: p.seq, Patch: patchID, Changes: []ipc.LineChange{{Start: at, End: at, Lines: []string{line}}}}
}

func (p *plugin) typeLine(at int, line string) { p.report("editor/change", p.insertion(at, line, "")) }

// expect takes the next message, which must have that method, and decodes it into params unless that is nil.
func (p *plugin) expect(method string, params any) message {
	t := p.host.t
	t.Helper()
	m := receive(t, p.inbox)
	if m.method != method {
		t.Fatalf("the editor got %s %s, want %s", m.method, m.params, method)
	}
	if params != nil {
		if err := json.Unmarshal(m.params, params); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func (p *plugin) expectNothing() {
	p.host.t.Helper()
	p.sync()
	if len(p.inbox) > 0 {
		m := <-p.inbox
		p.host.t.Fatalf("the editor got %s %s", m.method, m.params)
	}
}

// drop closes the socket without closing the buffer.
func (p *plugin) drop() {
	h := p.host
	peer := p.peer()
	p.conn.Close()
	receive(h.t, peer.Done())
	h.Disconnect(peer)
}

// peer returns the daemon's end of the connection.
func (p *plugin) peer() *ipc.Conn {
	p.host.mu.Lock()
	defer p.host.mu.Unlock()
	return p.host.peers[p.id]
}
