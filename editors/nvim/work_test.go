//go:build editors && unix

package nvim_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// relayingAgent speaks just enough of the Agent Client Protocol to relay each turn.
func relayingAgent() {
	for in := json.NewDecoder(os.Stdin); ; {
		var m struct {
			ID     json.RawMessage
			Method string
		}
		if in.Decode(&m) != nil {
			return
		}
		switch m.Method {
		case "initialize":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":1}}`+"\n", m.ID)
		case "session/new":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"sessionId":"s"}}`+"\n", m.ID)
		case "session/prompt":
			go relay(m.ID)
		}
	}
}

// relay is an agent's turn: it sends each message that the test writes to the pipe, and ends when that is closed.
func relay(prompt json.RawMessage) {
	pipe := must(os.Open(filepath.Join(os.Getenv("AGENT"), "answer")))
	for messages := bufio.NewScanner(pipe); messages.Scan(); {
		fmt.Println(messages.Text())
	}
	pipe.Close()
	fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"stopReason":"end_turn"}}`+"\n", prompt)
}

// update has the agent send a session/update, given from the value of sessionUpdate on.
func update(agent io.Writer, fields string) {
	say(agent, `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":`+fields+"}}}\n")
}

func plan(first, second string) string {
	return fmt.Sprintf(`"plan","entries":[{"content":"Read","priority":"high","status":%q},{"content":"Add %%{1+1}","priority":"high","status":%q}]`, first, second)
}

func notice(title string) string {
	return fmt.Sprintf(`"notice","severity":"warning","title":%q`, title)
}

const because = `"agent_message_chunk","content":{"type":"text","text":"### Re: why\n\nBecause.\n"}`

// atWork starts a turn of the agent that relays.
func atWork(t *testing.T) (*project, *editor, *os.File) {
	p := newProject(t, start)
	p.put(".git/docsync/config.toml", fmt.Sprintf("agent = 'a'\n[agents.a]\nkind = 'acp'\ncommand = [%q, 'relay']\n", must(os.Executable())))
	e := p.open()
	e.keys("<F5>")
	return p, e, p.agent()
}

// pageShows waits for a line in any window.
func (e *editor) pageShows(line string) {
	e.t.Helper()
	e.until(fmt.Sprintf(`vim.iter(vim.api.nvim_list_wins()):any(function(win)
		return vim.list_contains(vim.fn.getbufline(vim.fn.winbufnr(win), 1, "$"), %q) end)`, line))
}

func TestTheStatusLineShowsTheWorkAndThenItsCost(t *testing.T) {
	_, e, agent := atWork(t)
	update(agent, plan("completed", "in_progress"))
	update(agent, `"usage_update","used":50,"size":200,"cost":{"amount":0.25,"currency":"USD"}`)
	update(agent, `"tool_call","toolCallId":"1","title":"make %f","kind":"read"`)
	const working = "a: make ％f (step 2 of 2: Add ％{1+1}, context 25％)"
	e.state(working)
	// This is how lualine and its kind take the text.
	e.expect(`vim.api.nvim_eval_statusline("%{%v:lua.require'docsync'.status()%}", {}).str`, "docsync: "+working)

	update(agent, because)
	agent.Close()
	e.until(`vim.fn.execute("messages"):find("committed %x+, context 25%%, cost 0.25 USD") ~= nil`)
	e.state("ready (context 25％, cost 0.25 USD)")

	e.keys(":Docsync show<CR>")
	e.pageShows("  [>] Add %{1+1}")
	e.pageShows("  pending: make %f")
	e.expect("vim.v.errmsg", "")
}

func TestThePlanAndNoticesFollowTheAgentAndTakeNoKey(t *testing.T) {
	_, e, agent := atWork(t)
	e.keys(":Docsync status<CR><C-w>pGA")
	e.write(" one")
	update(agent, plan("in_progress", "pending"))
	e.pageShows("[>] Read")
	e.write(" two")
	update(agent, notice("Reconnecting, 1% done"))
	e.state("a: thinking (step 1 of 2: Read) [! Reconnecting, 1％ done]")
	e.pageShows("Reconnecting, 1% done")
	same(t, "the popups", e.floats(), "")
	e.write(" three")
	update(agent, plan("completed", "in_progress"))
	e.pageShows("[x] Read")
	e.write(" four")
	e.shows("Below. one two three four")
	e.keys("<Esc>u")
	e.shows("Below.")

	e.keys("<C-w>pq")
	e.until(`#vim.api.nvim_get_autocmds({ event = "User", pattern = "DocsyncStatus" }) == 1`) // the plugin's own
	update(agent, because)
	agent.Close()
	e.saysCommitted()
	e.state("ready")
}

func TestALongNoticeIsCutShortAndEndsWithItsTurn(t *testing.T) {
	p, e, agent := atWork(t)
	long := strings.Repeat("é", 50)
	update(agent, notice(long))
	update(agent, `"usage_update","used":50,"size":200`)
	e.state("a: thinking (context 25％) [! " + strings.Repeat("é", 40) + "…]")
	e.keys(":Docsync status<CR><C-w>p")
	e.pageShows(long)
	update(agent, because)
	agent.Close()
	e.saysCommitted()
	e.state("ready (context 25％)")

	e.keys(":Docsync retry<CR>")
	update(p.agent(), plan("in_progress", "pending"))
	e.state("a: thinking (step 1 of 2: Read)")
}

func TestShowBeforeAnyTurn(t *testing.T) {
	e := newProject(t, start).open()
	e.keys(":Docsync show<CR>")
	e.notices("docsync: this document has had no turn")
}

func TestAMessageThatIsCutCanBeReadInFull(t *testing.T) {
	p := newProject(t, start)
	e := p.open("set columns=30")
	e.keys(":Docsync approve<CR>")
	e.until(`vim.fn.execute("messages"):find("docsync: no [%a ]*…") ~= nil`)
	e.keys(":Docsync status<CR>")
	e.pageShows("docsync: no request is waiting")
}

func TestAFailedTurnShowsUntilTheNext(t *testing.T) {
	p := newProject(t, start)
	p.put(".git/docsync/config.toml", settings+"[agents.broken]\ncommand = ['sh', '-c', 'echo Out of biscuits >&2; exit 1']\n")
	e := p.open()
	if p.command(docsync, "run", document, "--agent", "broken").Run() == nil {
		t.Fatal("the turn did not fail")
	}
	e.state("the last turn failed")
	e.keys(":Docsync status<CR><C-w>p")
	e.sees("Out of biscuits")
	e.keys("<F5>")
	p.answer(e, heading+"Because.\n")
	e.state("ready")
}
