//go:build editors && unix

package nvim_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// An editor is a real Neovim with a screen attached, so that a prompt blocks it as it would for a person.
type editor struct {
	t       *testing.T
	cmd     *exec.Cmd
	in      io.Writer
	replies chan []any
	lastID  int
}

// editor starts Neovim with the installed plugin, after some commands.
func (p *project) editor(file string, commands ...string) *editor {
	args := []string{"--embed", "-n", "-i", "NONE", "--cmd", "set noautoindent | let g:did_load_filetypes = 1",
		"--cmd", statusLine, "--cmd", `map <F5> <Plug>(docsync-run)`, "--cmd", `imap <F5> <Plug>(docsync-run)`}
	for _, command := range commands {
		args = append(args, "--cmd", command)
	}
	return startEditor(p.t, p.command(neovim, append(args, strings.Fields(file)...)...))
}

const statusLine = `set statusline=%f%=%{v:lua.require'docsync'.status()}`

// screenText is Lua that returns what the screen shows.
const screenText = `vim.cmd.redraw()
	local cells = {}
	for row = 1, vim.o.lines do
		for column = 1, vim.o.columns do table.insert(cells, vim.fn.screenstring(row, column)) end
		table.insert(cells, "\n")
	end
	return table.concat(cells)`

func startEditor(t *testing.T, cmd *exec.Cmd) *editor {
	e := &editor{t: t, cmd: cmd, replies: make(chan []any, 16)}
	e.in = must(e.cmd.StdinPipe())
	out := &unpacker{in: bufio.NewReader(must(e.cmd.StdoutPipe()))}
	check(e.cmd.Start())
	go func() {
		defer close(e.replies)
		for {
			if message, _ := out.next().([]any); out.err != nil {
				return
			} else if message[0] == 1 {
				e.replies <- message
			}
		}
	}()
	t.Cleanup(e.kill)
	e.call("nvim_ui_attach", 80, 24, struct{}{})
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(e.try("nvim_exec_lua", `return table.concat({require("docsync").status(), vim.inspect(sent), vim.fn.state(), vim.fn.execute("5messages"),
				table.concat(require("docsync.show").last, "\n"), unpack(vim.fn.getline(1, 30))}, "\n")`, []any{}))
		}
	})
	return e
}

// open starts Neovim on the document, and waits until the daemon has its buffer.
func (p *project) open(commands ...string) *editor {
	e := p.editor(document, commands...)
	e.until(`(require("docsync.attachment").of() or {}).role ~= nil`)
	// The daemon is running by now, so only the plugin's hello can bring this to an agent.
	e.lua(`vim.env.AGENT = ...`, p.home)
	return e
}

func (e *editor) kill() {
	_ = e.cmd.Process.Kill()
	_ = e.cmd.Wait()
}

// suspend returns once the process has stopped.
func (e *editor) suspend() {
	check(e.cmd.Process.Signal(syscall.SIGSTOP))
	eventually(e.t, "Neovim to stop", func() bool {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(e.cmd.Process.Pid, &status, syscall.WUNTRACED|syscall.WNOHANG, nil)
		return pid > 0
	})
}

func (e *editor) resume() { check(e.cmd.Process.Signal(syscall.SIGCONT)) }

func (e *editor) try(method string, args ...any) (any, error) {
	e.lastID++
	if _, err := e.in.Write(pack(nil, []any{0, e.lastID, method, args})); err != nil {
		return nil, err
	}
	for deadline := time.After(patience); ; {
		select {
		case reply, ok := <-e.replies:
			if !ok {
				return nil, io.EOF
			} else if reply[1] != e.lastID {
				continue
			} else if reply[2] != nil {
				return nil, fmt.Errorf("%v", reply[2])
			}
			return reply[3], nil
		case <-deadline:
			return nil, errors.New("no answer: Neovim is probably at a prompt")
		}
	}
}

func (e *editor) call(method string, args ...any) any {
	e.t.Helper()
	result, err := e.try(method, args...)
	if err != nil {
		e.t.Fatalf("%s %v: %v", method, args, err)
	}
	return result
}

// lua runs code once the keys sent so far have been read.
func (e *editor) lua(code string, args ...any) any {
	e.t.Helper()
	return e.call("nvim_exec_lua", code, args)
}

// keys sends key events.
func (e *editor) keys(keys string) {
	e.t.Helper()
	e.call("nvim_input", keys)
}

// write types text a key at a time, giving Neovim's loop a turn after each.
func (e *editor) write(text string) {
	e.t.Helper()
	for _, key := range text {
		e.keys(strings.NewReplacer("\n", "<CR>", "<", "<lt>").Replace(string(key)))
		e.lua("")
	}
}

func (e *editor) eval(expression string) string {
	e.t.Helper()
	var value any
	check(json.Unmarshal([]byte(e.lua("return vim.json.encode({"+expression+"})").(string)), &value))
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(value), "["), "]")
}

func (e *editor) expect(expression, want string) {
	e.t.Helper()
	if got := e.eval(expression); got != want {
		e.t.Fatalf("%s is %q, want %q", expression, got, want)
	}
}

func (e *editor) until(condition string) {
	e.t.Helper()
	eventually(e.t, condition, func() bool { return e.eval(condition) == "true" })
}

// text returns the document's buffer, whether or not it is shown.
func (e *editor) text() string {
	e.t.Helper()
	return e.lua(`return table.concat(vim.fn.getbufline(..., 1, "$"), "\n") .. "\n"`, document).(string)
}

func (e *editor) shows(line string) {
	e.t.Helper()
	eventually(e.t, "the line "+line, func() bool { return slices.Contains(strings.Split(e.text(), "\n"), line) })
}

func (e *editor) state(want string) {
	e.t.Helper()
	e.until(fmt.Sprintf(`require("docsync").status(vim.fn.bufnr(%q)) == %q`, document, "docsync: "+want))
}

// floats returns the text of the windows in the corner.
func (e *editor) floats() string {
	return e.lua(`local lines = {}
		for _, win in ipairs(vim.api.nvim_list_wins()) do
			if vim.fn.win_gettype(win) == "popup" then vim.list_extend(lines, vim.fn.getbufline(vim.fn.winbufnr(win), 1, "$")) end
		end
		return table.concat(lines, "\n")`).(string)
}

func (e *editor) notices(text string) {
	e.t.Helper()
	eventually(e.t, "a notice with "+text, func() bool { return strings.Contains(e.floats(), text) })
}

// saysCommitted waits for that message, and clears the messages.
func (e *editor) saysCommitted() {
	e.t.Helper()
	e.until(`vim.fn.execute("messages"):find("docsync: committed") ~= nil`)
	e.expect("vim.v.errmsg", "")
	e.lua(`vim.cmd("messages clear")`)
}

// record has the global `sent` count the messages to the daemon by reason, by method or as "typed", and their bytes.
func (e *editor) record() {
	e.lua(`sent = setmetatable({}, { __index = function() return 0 end })
		local encode = vim.json.encode
		vim.json.encode = function(message)
			local text, kind = encode(message), message.params and message.params.reason or message.method
			if kind == "editor/change" and not message.params.patch then
				kind = "typed"
			end
			if kind then
				sent[kind], sent.bytes = sent[kind] + 1, sent.bytes + #text
			end
			return text
		end`)
}
