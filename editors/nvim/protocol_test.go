//go:build editors && unix

package nvim_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"docsync/ipc"
)

// A standIn is a daemon that sends what the real one never would, and keeps a mirror of its own.
type standIn struct {
	t     *testing.T
	conn  *websocket.Conn
	lines []string
	seq   int
}

type message struct {
	ID     any
	Method string
	Params ipc.Buffer
	Error  struct{ Data ipc.Error }
}

func openWithStandIn(t *testing.T, text string, commands ...string) (*standIn, *editor) {
	p := newProject(t, text)
	conns := make(chan *websocket.Conn, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := (&websocket.Upgrader{}).Upgrade(w, r, nil); err == nil {
			t.Cleanup(func() { conn.Close() })
			conns <- conn
		}
	}))
	t.Cleanup(server.Close)
	p.put("stand-in", fmt.Sprintf("#!/bin/sh\necho '{\"url\": \"ws://%s/\", \"token\": \"t\", \"path\": %q}'\n", server.Listener.Addr(), document))
	e := p.editor(document, append(commands, fmt.Sprintf("let g:docsync_program = %q", filepath.Join(p.dir, "stand-in")))...)
	eventually(t, "a connection", func() bool { return len(conns) > 0 })
	s := &standIn{t: t, conn: <-conns}
	s.send(`{"id": %v, "result": {"protocol": 1}}`, s.next().ID)
	s.send(`{"id": %v, "result": {"role": "owner"}}`, s.next().ID)
	e.state("ready")
	return s, e
}

func (s *standIn) send(format string, args ...any) {
	check(s.conn.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, format, args...)))
}

func (s *standIn) next() (m message) {
	s.t.Helper()
	check(s.conn.SetReadDeadline(time.Now().Add(patience)))
	if err := s.conn.ReadJSON(&m); err != nil {
		s.t.Fatal(err)
	}
	switch m.Method {
	case "editor/layout": // as a daemon from before layouts
		s.send(`{"id": %v, "error": {"data": {"code": "unknown_method"}}}`, m.ID)
		return s.next()
	case "editor/open":
		s.lines, s.seq = m.Params.Lines, m.Params.Seq
	case "editor/change":
		if s.seq++; m.Params.Seq != s.seq {
			s.t.Fatalf("seq is %d, want %d", m.Params.Seq, s.seq)
		}
		for _, c := range m.Params.Changes {
			s.lines = slices.Replace(s.lines, c.Start, c.End, c.Lines...)
		}
	}
	return m
}

// flush returns the mirror's text, once everything has been reported.
func (s *standIn) flush() string {
	s.send(`{"id": "flush", "method": "editor/flush", "params": {}}`)
	for s.next().ID != "flush" {
	}
	return strings.Join(s.lines, "\n")
}

// patch returns the reason for a refusal, or "".
func (s *standIn) patch(base int, edits ...ipc.Edit) string {
	s.send(`{"method": "editor/patch", "params": %s}`, must(json.Marshal(ipc.EditorPatch{Patch: "p", Base: base, Edits: edits})))
	for {
		if m := s.next(); m.Params.Patch == "p" {
			return m.Params.Reason
		}
	}
}

func TestFullContentIsRefused(t *testing.T) {
	s, e := openWithStandIn(t, start)
	for _, extra := range []string{`"fullContent": "gone"`, `"FULL_CONTENT": null`, `"more": [null, {"fullcontent": false}]`} {
		s.send(`{"id": 1, "method": "editor/patch", "params": {"patch": "p", "base": %d, "edits": [{"line": 0, "delete": 1, "text": ""}], %s}}`, s.seq, extra)
		same(t, "the error", s.next().Error.Data.Code, "full_content_ipc_disabled")
	}
	e.notices("fullContent")
	same(t, "the buffer", e.text(), start)
	same(t, "the refusal of a later patch", s.patch(s.seq, ipc.Edit{Text: "fullContent\n"}), "")
}

func TestPatchNeedsItsBase(t *testing.T) {
	s, e := openWithStandIn(t, start)
	for _, keys := range []string{"Onew<Esc>", ":silent edit!<CR>"} {
		s.flush()
		e.keys(keys)
		want := e.text()
		same(t, "the refusal after "+keys, s.patch(s.seq, ipc.Edit{Text: "late\n"}), "stale")
		same(t, "the buffer", e.text(), want)
	}
}

func TestPatchFromAClosedConnectionIsDropped(t *testing.T) {
	s, e := openWithStandIn(t, start)
	e.suspend()
	s.send(`{"method": "editor/patch", "params": {"patch": "p", "base": %d, "edits": [{"line": 0, "delete": 0, "text": "late\n"}]}}`, s.seq)
	check(s.conn.WriteMessage(websocket.CloseMessage, nil))
	e.resume()
	e.state("reconnecting")
	same(t, "the buffer", e.text(), start)
}

func TestMirrorFollowsRandomCommands(t *testing.T) {
	s, e := openWithStandIn(t, start, "set report=9999 shortmess+=sW belloff=all | nnoremap u <Cmd>silent undo<CR>| nnoremap <C-r> <Cmd>silent redo<CR>")
	commands := strings.Fields(`dd 3dd yyp yjP J 3gJ x u u <C-r> j k 4j gg G o😀<Esc> O日本<CR>語<Esc> A<CR><CR><Esc> I<BS><Esc> >j ~ r<CR> . ggdG dG
		<C-v>2jI-<Esc> ccnew<Esc> ggVGp :silent!<Space>m0<CR> :silent!<Space>t$<CR> :sort<CR> :silent!<Space>g/e/d<CR> :silent!<Space>g/o/t.<CR>
		:silent!<Space>%s/n/\r/<CR> :silent!<Space>%s/\n\n/x/<CR> :silent<Space>edit!<CR> :set<Space>eol!<Space>nofixeol<CR> :silent<Space>earlier<Space>3<CR>`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		keys := ""
		for range 1 + random.IntN(4) {
			keys += commands[random.IntN(len(commands))]
		}
		e.keys(keys)
		want := e.lua(`local path = vim.env.HOME .. "/copy"
			vim.cmd("silent noautocmd keepalt write! " .. path)
			local file = io.open(path)
			return file:read("*a"), file:close()`).(string)
		same(t, "the mirror after "+keys, s.flush(), want)
	}
}

func TestRandomPatchesApplyExactly(t *testing.T) {
	s, e := openWithStandIn(t, "a\n", "set nofixendofline")
	pieces := []string{"\n", "\n", "\n", "a", "❯ ", "é", "è", "😀", "\r"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		old := strings.SplitAfter(strings.Join(s.lines, "\n"), "\n")
		var edits []ipc.Edit
		want, at := "", 0
		for at <= len(old) && len(edits) < 3 {
			edit := ipc.Edit{Line: at + random.IntN(len(old)-at+1)}
			edit.Delete = random.IntN(min(len(old)-edit.Line, 6) + 1)
			for range random.IntN(8) {
				edit.Text += pieces[random.IntN(len(pieces))]
			}
			want += strings.Join(old[at:edit.Line], "") + edit.Text
			if edits, at = append(edits, edit), edit.Line+edit.Delete+1; at <= len(old) {
				want += old[at-1]
			}
		}
		want += strings.Join(old[min(at, len(old)):], "")
		what := fmt.Sprintf("%q with %s", old, must(json.Marshal(edits)))
		same(t, "the refusal of "+what, s.patch(s.seq, edits...), "")
		same(t, what, strings.Join(s.lines, "\n"), want)
	}
	same(t, "the buffer", strings.TrimRight(e.text(), "\n"), strings.TrimRight(s.flush(), "\n"))
}

func TestCursorStaysWithItsText(t *testing.T) {
	s, e := openWithStandIn(t, "one\ntwo\nthree\n")
	e.keys("2Gli")
	for _, edit := range []ipc.Edit{
		{Line: 1, Text: "before\n"},
		{Line: 2, Delete: 1, Text: "❯ two\nafter\n"},
		{Line: 0, Delete: 4, Text: "first\n❯ two\nx\ny\nz\n"},
		{Line: 1, Delete: 1, Text: "two\n"},
	} {
		e.lua("")
		same(t, "the refusal", s.patch(s.seq, edit), "")
		e.expect(`vim.fn.getline("."):sub(vim.fn.col("."))`, "wo")
	}
}

func TestKeystrokeCostsTheChange(t *testing.T) {
	p := newProject(t, start+lines(1, 40000))
	e := p.open()
	e.record()
	e.lua(`local get = vim.api.nvim_buf_get_lines
		vim.api.nvim_buf_get_lines = function(...)
			local lines = get(...)
			sent.lines = sent.lines + #lines
			return lines
		end`)
	e.keys("20000GA")
	e.write("0123456789")
	e.keys("<Esc>ggA<Esc>8GA!<Esc>GA!<Esc>") // two far-apart changes in one report
	if text := p.run(docsync, "read", document); !strings.Contains(text, ".0123456789\n") || !strings.HasSuffix(text, "!\n") {
		t.Error("the daemon lacks what was typed")
	}
	e.expect(`sent.bytes < 2500, sent.lines <= 12`, "true true")
}
