//go:build editors && unix

package nvim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// afterEdits returns a project whose last turn has changed a text with CRLF, added a binary file and another, and removed one.
func afterEdits(t *testing.T) (*project, *editor) {
	p := newProject(t, start)
	p.put("b 100%.txt", "one\r\ntwo\r\n")
	p.put("d.txt", "gone\n")
	p.run("git", "add", ".")
	p.run("git", "commit", "-qm", "Code")
	e := p.open()
	e.keys("<F5>")
	agent := p.agent()
	p.put("a.bin", "\x00\x01")
	p.put("b 100%.txt", "one\r\n2\r\n")
	p.put("c.txt", "new\n")
	check(os.Remove(filepath.Join(p.dir, "d.txt")))
	say(agent, "Done.\n")
	agent.Close()
	e.until(`vim.fn.execute("messages"):find("4 files changed") ~= nil`)
	return p, e
}

// compared is Lua for the lines in each window that is in diff mode.
const compared = `vim.iter(vim.api.nvim_tabpage_list_wins(0)):filter(function(win) return vim.wo[win].diff end)
	:map(function(win) return table.concat(vim.fn.getbufline(vim.fn.winbufnr(win), 1, "$"), ",") end):join("|")`

func TestTheQuickfixListLeadsThroughTheDiffs(t *testing.T) {
	_, e := afterEdits(t)
	e.keys(":Docsync changes<CR>")
	e.until(compared + ` == "one,two|one,2"`)
	e.sees("a.bin")
	e.keys("j<CR>")
	e.until(compared + ` == "|new"`)
	e.keys(":silent cnext<CR>")
	e.until(compared + ` == "gone|"`)
	e.keys("<C-w>jq")
	e.until(`vim.fn.tabpagenr("$") == 1`)
	e.keys(":silent edit c.txt<CR>")
	e.expect("vim.wo.diff, vim.v.errmsg", "false ")
}

func TestUndoLeavesUnsavedTextAlone(t *testing.T) {
	p, e := afterEdits(t)
	e.keys(`:silent edit b\ 100\%.txt<CR>A mine<Esc>:Docsync undo %<CR>`)
	e.notices("under your unsaved text: b 100%.txt")
	e.sees(":Docsync redo")
	e.expect(`vim.fn.getline(1, "$")`, "[one mine 2]")
	same(t, "git status", p.run("git", "status", "--porcelain"), " D d.txt\n?? a.bin\n?? c.txt\n")
}

func TestRetryWithUndoAsksForAll(t *testing.T) {
	p, e := afterEdits(t)
	e.keys(":Docsync retry --undo<CR>")
	check(driver{e}.Agree(true))
	p.agent()
	if status := p.run("git", "status", "--porcelain"); strings.Contains(status, ".txt") {
		t.Fatal(status)
	}
}

func TestAnUndoThatExposesAFileWarns(t *testing.T) {
	p := newProject(t, start)
	p.put(".env", "KEY=made-up\n")
	e := p.open()
	e.keys("<F5>")
	agent := p.agent()
	p.put(".gitignore", ".env\n")
	say(agent, "Done.\n")
	agent.Close()
	e.saysCommitted()
	e.keys(":Docsync undo --all<CR>")
	e.notices("no longer ignores")
}

func TestUndoInAReviewIsAboutTheTurnThatShows(t *testing.T) {
	p, e := afterEdits(t)
	e.keys(":Docsync changes<CR>gT:Docsync prompt<CR>iMore.<F5><Esc>gt")
	agent := p.agent()
	p.put("later.txt", "later\n")
	say(agent, "Done again.\n")
	agent.Close()
	e.until(`vim.fn.execute("messages"):find("1 file changed") ~= nil`)
	e.keys(":Docsync undo --all<CR>")
	e.until(`vim.fn.execute("messages"):find("undid") ~= nil`)
	same(t, "git status", p.run("git", "status", "--porcelain"), "?? later.txt\n")
}

func TestAReviewShowsWhatUndoAndRedoHaveDone(t *testing.T) {
	_, e := afterEdits(t)
	const entry = `vim.fn.getqflist()[3].text`
	e.keys(":Docsync changes<CR>j<CR>")
	e.until(compared + ` == "|new"`)
	e.keys(":Docsync undo --all<CR>")
	e.until(compared + ` == "|"`)
	e.expect(entry, "added during the turn, perhaps by you; undone")
	e.keys(":checktime<CR>:Docsync redo<CR>")
	e.until(compared + ` == "|new"`)
	e.expect(entry+", vim.fn.getqflist({ idx = 0 }).idx, vim.v.errmsg", "added during the turn, perhaps by you 3 ")
}

func TestNoMessageNamesAFlagThatTheCommandLacks(t *testing.T) {
	_, e := afterEdits(t)
	e.keys(":set columns=200<CR>:Docsync undo --all<CR>")
	e.until(`vim.fn.execute("messages"):find("undid") ~= nil`)
	e.keys(":Docsync undo<CR>")
	e.until(`vim.fn.execute("messages"):find("no file has a change") ~= nil`)
	e.expect(`vim.fn.execute("messages"):find("%-%-turn") == nil`, "true")

	for hint, want := range map[string]string{
		"`docsync undo FILE --turn 5f0c PATH…`": "`docsync undo 'doc.md' --turn 5f0c PATH…`",
		"`docsync compact FILE --summary TEXT`": "`docsync compact 'doc.md' --summary TEXT`",
		"`docsync recover FILE --force-disk`":   "`:Docsync recover --force-disk`",
		"`docsync cancel FILE`":                 "`:Docsync cancel`",
	} {
		got := e.lua(`return require("docsync.show").describe({ message = "no", hint = ... }, "doc.md")`, hint)
		same(t, "the hint", got.(string), "no\n"+want)
	}
}
