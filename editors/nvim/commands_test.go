//go:build editors && unix

package nvim_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestNewThenTypeThenRun(t *testing.T) {
	p := newProject(t, start)
	e := p.editor("", "let $AGENT = $HOME")
	const name = "my 100% #1|notes.md"
	e.keys(":Docsync new " + name + "<CR>Why?<F5>")
	p.answer(e, "Because.\n")
	if text := p.run("git", "show", "HEAD:"+name); !strings.Contains(text, "append -->\n❯ Why?\n") && !strings.Contains(text, "\n\n❯ Why?\n") {
		t.Fatal(text)
	}
}

func TestABylineFollowsTheStream(t *testing.T) {
	p := newProject(t, start)
	p.put(".git/docsync/config.toml", strings.Replace(settings, "byline = false\n", "", 1))
	e := p.open()
	e.keys("<F5>")
	agent := p.agent()
	say(agent, heading+lines(1, 1))
	e.shows(line(1))
	agent.Close()
	e.saysCommitted()
	byline := regexp.MustCompile(`_script · .*_\n`).FindString(e.text())
	same(t, "the buffer", e.text(), answered(lines(1, 1)+"\n"+byline))
	same(t, "the commit", p.committed(), e.text())
}

func TestPromptAndDiff(t *testing.T) {
	p := newProject(t, strings.Replace(start, "Why?\n\n", "", 1))
	e := p.open()
	e.keys(":Docsync prompt<CR>aAnd then?<Esc>:Docsync diff<CR>")
	e.until(`vim.bo.filetype == "diff" and vim.fn.search("^+And then?$") > 0`)
	same(t, "the buffer", e.text(), strings.Replace(start, "Why?\n\n", "And then?\n", 1))
}

func TestPromptKeyInInsertMode(t *testing.T) {
	p := newProject(t, start)
	e := p.open("imap <F6> <Plug>(docsync-prompt)")
	e.keys("GA one<F6>two<Esc>")
	e.shows("Below. one")
	e.until(`vim.fn.mode() == "n" and vim.fn.line(".") < 14 and vim.endswith(vim.fn.getline("."), "two")`)
	checkUndo(e)
}

func TestMessagesNeverPrompt(t *testing.T) {
	e := newProject(t, start).open()
	e.lua(`local show, text = require("docsync.show"), ("長い\n"):rep(99)
		vim.schedule(function() show.notice(text); show.say(text); show.say("two"); show.say(text); said = true end)`)
	e.until("said == true")
	e.keys("<CR>")
	e.expect(`vim.fn.line(".")`, "2")
}

func TestCommit(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	p.run("sh", "-c", "docsync preflight plan.md && echo Because. | docsync respond plan.md --no-commit")
	e.state("answered, not committed")
	e.keys(":Docsync commit<CR>")
	e.saysCommitted()
	same(t, "the commit", p.committed(), e.text())
}

func TestRefusalShowsARemedyThatWorks(t *testing.T) {
	p, e, agent := midStream(t)
	agent.Close()
	e.saysCommitted()
	p.put(document, start) // a stale save
	eventually(t, "the reload", func() bool { return e.text() == start })
	e.keys("GA<F5>")
	e.notices(":Docsync recover")
	e.write("\nno key is lost")
	e.keys("<Esc>:Docsync recover<CR>")
	e.shows(line(1))
	same(t, "the buffer", e.text(), answered(lines(1, 1))+"no key is lost\n")
}

func TestBadCommands(t *testing.T) {
	p := newProject(t, start)
	p.put("code.go", "package main\n")
	p.put("latin.md", front+"caf\xe9\n")
	e := p.editor("")
	for _, c := range [][2]string{
		{"Docsync run", "no conversation is open"},
		{"Docsync attach", "this buffer has no file"},
		{"Docsync new", "needs a name"},
		{"Docsync new plan.md", "exists already"},
		{"Docsync frobnicate", "There are: approve, "},
		{"Docsync commit --all", "does not take --all"},
		{"silent edit code.go | Docsync run", "no conversation is open"},
		{"silent edit plan.md | Docsync run nobody", "nobody"},
		{"silent edit latin.md | Docsync run", "UTF-8"},
	} {
		e.keys(":" + c[0] + "<CR>")
		e.notices(c[1])
	}
	e.expect("vim.v.errmsg", "")
}

func TestOnlyConversationsAttachByThemselves(t *testing.T) {
	p := newProject(t, "# Notes\n")
	// It is set once the plugin has dealt with the program's output.
	e := p.editor(document, `lua ran = 0; local system = vim.system; vim.system = function(cmd, opts, done) `+
		`vim.system = system; return system(cmd, opts, function(out) done(out); vim.schedule(function() ran = 1 end) end) end`)
	e.until("ran > 0")
	e.expect(`require("docsync").status()`, "")
	if _, err := os.Stat(filepath.Join(p.dir, ".git/docsync/daemon.log")); err == nil {
		t.Error("a daemon was started")
	}
	e.keys(":Docsync attach<CR>")
	e.state("ready")
	e.keys(":checkhealth docsync<CR>")
	e.until(`vim.fn.search("OK.*plan.md: ready") > 0`)
	e.expect(`vim.fn.search("ERROR")`, "0")
}

func TestMissingProgramGivesOneMessage(t *testing.T) {
	p := newProject(t, start)
	p.put("other.md", start)
	e := p.editor(document, `let g:docsync_program = "docsync-absent"`)
	e.notices(`"docsync-absent" was not found`)
	e.keys(":Docsync<CR>q:silent edit other.md<CR>:silent write<CR>")
	e.lua("")
	same(t, "the notices", e.floats(), "")
	e.keys("<F5>")
	e.notices("vim.g.docsync_program")
	e.keys(":checkhealth docsync<CR>")
	e.until(`vim.fn.search("ERROR.*docsync-absent") > 0`)
}

func TestAFileThatWasNeverSavedIsAdopted(t *testing.T) {
	p := newProject(t, start)
	e := p.editor("fresh.md", "let $AGENT = $HOME")
	e.keys("iSome notes.<M-CR>")
	check(driver{e}.Agree(true))
	e.until(`vim.fn.getline(vim.fn.line(".") - 1):find("agent:exchange") ~= nil`)
	e.keys("Why?<M-CR>")
	p.answer(e, "Because.\n")
	if text := p.run("git", "show", "HEAD:fresh.md"); !strings.Contains(text, "\nSome notes.\n") || !strings.Contains(text, "\n❯ Why?\n") {
		t.Fatal(text)
	}
}

func TestTheListUsesThePersonsOwnPicker(t *testing.T) {
	e := newProject(t, start).editor("", `lua vim.ui.select = function(items, options, take) label = options.format_item(items[1]); take(items[1]) end`)
	e.keys(":Docsync list<CR>")
	e.state("ready")
	e.expect("label", "Plan  (plan.md, not answered)")
}

func TestTheAgentListWaitsForAPauseInTyping(t *testing.T) {
	p := newProject(t, start)
	p.put(".git/docsync/config.toml", strings.Replace(settings, `agent = "script"`, "", 1))
	e := p.open()
	e.keys("11GA<F5>Zebra")
	e.sees("Which agent")
	check(driver{e}.Choose("script"))
	p.answer(e, heading+"Because.\n")
	e.keys("!")
	e.shows("Zebra!")
	if strings.Contains(p.prompt(), "Zebra") {
		t.Fatal("the agent was sent what was typed after the key")
	}
}
