//go:build editors && unix

package nvim_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// request has the agent ask to run a command. Each option is named after its kind.
func request(agent io.Writer, command string, kinds ...string) {
	titledRequest(agent, "Run %{1+1}", command, kinds...)
}

func titledRequest(agent io.Writer, title, command string, kinds ...string) {
	var options []string
	for _, kind := range kinds {
		options = append(options, fmt.Sprintf(`{"optionId":%q,"name":%[1]q,"kind":%[1]q}`, kind))
	}
	say(agent, fmt.Sprintf(`{"jsonrpc":"2.0","id":"ask","method":"session/request_permission","params":{"sessionId":"s",`+
		`"toolCall":{"toolCallId":"t","title":%q,"rawInput":{"command":%q}},"options":[%s]}}`+"\n", title, command, strings.Join(options, ",")))
}

func (e *editor) screen() string { return e.lua(screenText).(string) }

func (e *editor) sees(text string) {
	e.t.Helper()
	eventually(e.t, "the screen to show "+text, func() bool { return strings.Contains(e.screen(), text) })
}

func TestEveryPartOfALongRequestCanBeRead(t *testing.T) {
	_, e, agent := atWork(t)
	var command strings.Builder
	for n := range 600 {
		fmt.Fprintf(&command, "echo_%03d;", n)
	}
	request(agent, command.String(), "allow_once", "reject_once")
	e.state("waiting for your approval: Run ％{1+1}")
	e.keys(":Docsync approve<CR>")
	e.sees("more below")
	read := ""
	eventually(t, "the answers", func() bool {
		read += strings.NewReplacer("\n", "", "↪", "").Replace(e.screen())
		e.keys("10j")
		return strings.Contains(read, "reject_once")
	})
	for piece := range strings.SplitSeq(command.String(), ";") {
		if !strings.Contains(read, piece) {
			t.Fatal("the screen never showed", piece)
		}
	}
}

func TestARequestCanBeDeniedThoughTheAgentOffersNoWay(t *testing.T) {
	_, e, agent := atWork(t)
	request(agent, "make clean", "allow_once")
	e.notices(":Docsync approve")
	e.keys(":Docsync approve<CR><CR>y1<Esc>:Docsync approve<CR>") // none of which answers
	same(t, "the answers", strings.Join(must(driver{e}.Offered()), ""), "  ▸ allow_once  ▸ Deny")
	e.keys("G<CR>")
	e.state("a: thinking")
	e.until(`vim.fn.execute("messages"):find(": allow_once") == nil and vim.fn.execute("messages"):find("Run") ~= nil`)
	same(t, "the notices", e.floats(), "")
}

func TestTypingGoesOnAfterAnApproval(t *testing.T) {
	_, e, agent := atWork(t)
	e.keys(":imap <lt>F6> <lt>Plug>(docsync-approve)<CR>GA one")
	request(agent, "make clean", "allow_once", "reject_once")
	e.notices("Run %{1+1}")
	e.keys("<F6><Tab><CR> two")
	e.shows("Below. one two")
	e.state("a: thinking")
}

func TestARequestIsAnnouncedInEachTabPageUntilItIsAnswered(t *testing.T) {
	_, e, agent := atWork(t)
	request(agent, "make clean", "allow_once")
	e.sees("asks in plan.md")
	e.keys(":Docsync approve<CR>q:tabnew<CR>")
	e.sees("asks in plan.md")
	e.keys(":Docsync approve --deny<CR>")
	eventually(t, "the notice to go", func() bool { return e.floats() == "" })
}

const longCommand = "rm -rf build && make all PREFIX=/usr/local/oven && ./flash --verify"

func TestANarrowStatusLineKeepsTheStartOfACommand(t *testing.T) {
	_, e, agent := atWork(t)
	e.keys(":set statusline& columns=70<CR>")
	titledRequest(agent, longCommand, longCommand, "allow_once")
	e.state("waiting for your approval: rm -rf build && make all PREFIX=/…")
	e.sees("docsync: waiting for your approval: rm -rf build")
}

func TestACommandThatIsAlsoTheTitleShowsOnce(t *testing.T) {
	_, e, agent := atWork(t)
	titledRequest(agent, longCommand, longCommand, "allow_once")
	e.notices(":Docsync approve")
	e.keys(":Docsync approve<CR>")
	e.expect(`table.concat(vim.fn.getline(1, 4), "|")`, "a asks in plan.md: ||"+longCommand+"|")
}
