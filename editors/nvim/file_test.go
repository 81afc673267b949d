//go:build editors && unix

package nvim_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestFileChangesUnderAnUnmodifiedBuffer(t *testing.T) {
	p, e, agent := midStream(t, "set noautoread")
	agent.Close()
	e.saysCommitted()
	e.keys("GA")
	e.lua("")
	changed := strings.Replace(p.file(), "Above.", "An agent\nwas here.", 1)
	p.put(document, changed)
	e.shows("was here.")
	e.write(" mine")
	same(t, "the buffer", e.text(), strings.Replace(changed, "Below.", "Below. mine", 1))
	e.expect(`vim.o.autoread, vim.fn.execute("setlocal autoread?"):find("--", 1, true) ~= nil`, "false true")
	checkSave(p, e)
	checkUndo(e)
}

func TestFileChangesUnderAModifiedBuffer(t *testing.T) {
	for name, c := range map[string]struct{ old, new, want string }{
		"agent":                     {"Above.", "An agent\nwas here.", "An agent\nwas here."},
		"formatter":                 {"Above.\n", "Above.\n\n", "Above.\n"},
		"formatter on a typed line": {"Below.", "Below.  ", "Above."},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, start)
			e := p.open()
			e.keys("GA mi")
			e.lua("")
			p.put(document, strings.Replace(start, c.old, c.new, 1))
			e.until("not vim.bo.modified")
			e.write("ne")
			same(t, "the buffer", e.text(), strings.NewReplacer("Above.", c.want, "Below.", "Below. mine").Replace(start))
			checkSave(p, e)
			checkUndo(e)
		})
	}
}

func TestAgentEditsTheFileInMidStream(t *testing.T) {
	p, e, agent := midStream(t)
	e.keys("GA mine")
	p.put(document, strings.Replace(p.file(), "Above.", "An agent\nwas here.", 1))
	say(agent, lines(2, 9))
	agent.Close()
	e.saysCommitted()
	same(t, "the buffer", e.text(), strings.NewReplacer("Above.", "An agent\nwas here.", "Below.", "Below. mine").Replace(answered(lines(1, 9))))
	checkSave(p, e)
}

func TestFileRewrittenWithTheSameBytes(t *testing.T) {
	p, e, agent := midStream(t)
	p.put(document, p.file())
	agent.Close()
	e.saysCommitted()
	checkSave(p, e)
}

func TestConflictWaitsForThePerson(t *testing.T) {
	p, e, agent := midStream(t)
	e.keys("GA mine<Esc>")
	e.lua("")
	theirs := strings.Replace(start, "Below.", "Theirs.", 1)
	p.put(document, theirs)
	say(agent, lines(2, 2))
	agent.Close()
	e.notices("either save over the file or reload it")
	same(t, "the file", p.file(), theirs)
	e.keys(":silent write!<CR>")
	e.saysCommitted()
	same(t, "the file", p.file(), strings.Replace(answered(lines(1, 2)), "Below.", "Below. mine", 1))
}

func TestChangeThatNoDaemonSawIsMerged(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	e.keys("GA mine<Esc>")
	e.lua("")
	e.suspend()
	check(syscall.Kill(p.daemon(), syscall.SIGKILL))
	p.put(document, strings.Replace(start, "Above.", "Theirs.", 1))
	e.resume()
	e.until("not vim.bo.modified")
	same(t, "the file", p.file(), strings.NewReplacer("Above.", "Theirs.", "Below.", "Below. mine").Replace(start))
}

// The plugin cannot tell the daemon what a buffer that it met modified was loaded from.
func TestSaveNeverOverwritesAChangeThatCannotBeMerged(t *testing.T) {
	p := newProject(t, start)
	e := p.editor(document, "let g:docsync_auto_attach = 0")
	e.keys("GA mine<Esc>:Docsync attach<CR>")
	e.state("ready")
	e.lua(`vim.env.AGENT = ...`, p.home)
	e.record()
	theirs := strings.Replace(start, "Above.", "Theirs.", 1)
	e.suspend()
	check(syscall.Kill(p.daemon(), syscall.SIGKILL))
	p.put(document, theirs)
	e.resume()
	e.until(`sent["editor/open"] > 0`)
	e.keys("<F5>")
	agent := p.agent()
	say(agent, "An answer.\n")
	agent.Close()
	e.shows("An answer.")
	e.notices("Keep your text with :write!")
	same(t, "the file", p.file(), theirs)
	e.keys(":silent write!<CR>")
	eventually(t, "the commit", func() bool { return p.committed() != start })
}

func TestSaveWritesABufferThatPassesForUnmodified(t *testing.T) {
	p, e, agent := midStream(t)
	e.lua(`vim.api.nvim_buf_attach(0, false, { on_lines = vim.schedule_wrap(function() vim.bo.modified = false end) })`)
	agent.Close()
	e.saysCommitted()
	same(t, "the file", p.file(), answered(lines(1, 1)))
}

func TestSavesRunNoFormatter(t *testing.T) {
	p, e, agent := midStream(t, `autocmd BufWritePre *.md %s/ \+$//e`)
	e.keys("GA ")
	agent.Close()
	e.saysCommitted()
	same(t, "the file", p.file(), strings.Replace(answered(lines(1, 1)), "Below.", "Below. ", 1))
}

func TestPatchWaitsForAFormatterOnSave(t *testing.T) {
	_, e, agent := midStream(t)
	e.record()
	e.lua(`vim.api.nvim_create_autocmd("BufWritePre", { callback = function()
		local lines = vim.fn.getline(1, "$")
		vim.wait(20000, function() return sent.busy > 0 end, 2)
		vim.api.nvim_buf_set_lines(0, 0, -1, true, lines)
	end })`)
	e.keys(":silent write<CR>")
	say(agent, lines(2, 3))
	agent.Close()
	e.saysCommitted()
	same(t, "the buffer", e.text(), answered(lines(1, 3)))
}

func TestReloadInMidStream(t *testing.T) {
	for name, setting := range map[string]string{"plain": "", "with autocommands that wait": "autocmd BufReadPre,BufReadPost * lua vim.wait(5)"} {
		t.Run(name, func(t *testing.T) {
			_, e, agent := midStream(t, setting)
			e.record()
			e.keys(":silent edit!<CR>")
			e.until(`sent["editor/open"] > 0`)
			say(agent, lines(2, 3))
			agent.Close()
			e.saysCommitted()
			same(t, "the buffer", e.text(), answered(lines(1, 3)))
			e.expect(`sent.typed, sent["editor/open"]`, "0 1")
		})
	}
}

func TestSecondEditorTakesOver(t *testing.T) {
	p, first, agent := midStream(t)
	second := p.open()
	second.state("open in another editor")
	say(agent, lines(2, 2))
	first.shows(line(2))
	same(t, "the second buffer", second.text(), start)
	first.keys(":wq<CR>")
	say(agent, lines(3, 3))
	second.shows(line(3))
	agent.Close()
	eventually(t, "the commit", func() bool { return p.committed() != start })
	same(t, "the second buffer", second.text(), answered(lines(1, 3)))
	checkSave(p, second)
}

func TestAnswerGoesToTheFileWhenTheEditorLeaves(t *testing.T) {
	for name, leave := range map[string]func(*project, *editor){
		"killed":   func(_ *project, e *editor) { e.kill() },
		"bdelete":  func(_ *project, e *editor) { e.keys(":bdelete!<CR>") },
		"renamed":  func(_ *project, e *editor) { e.keys(":silent file other.txt<CR>") },
		"detached": func(_ *project, e *editor) { e.keys(":Docsync detach<CR>") },
		"bdelete while reconnecting": func(p *project, e *editor) {
			e.lua(`vim.api.nvim_create_autocmd("User", { pattern = "DocsyncStatus", callback = function()
				return require("docsync").status() == "docsync: reconnecting" and vim.api.nvim_input(":bdelete!<CR>") > 0
			end })`)
			check(syscall.Kill(p.daemon(), syscall.SIGKILL))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, start)
			e := p.open()
			agent, finish := p.respond()
			say(agent, heading+lines(1, 1))
			e.shows(line(1))
			leave(p, e)
			if e.cmd.ProcessState == nil {
				e.until(`require("docsync").status() == ""`)
			}
			say(agent, lines(2, 2))
			finish()
			same(t, "the file", p.file(), answered(lines(1, 2)))
		})
	}
}

func TestEndOfTheFile(t *testing.T) {
	const text, reply = front + "## User\n\nWhy?", "\n\n## Assistant\n\nOne.\nTwo.\n\n## User\n"
	for name, c := range map[string]struct{ text, option string }{
		"final newline":       {text + "\n", "fixendofline"},
		"newline to be added": {text, "fixendofline"},
		"no final newline":    {text, "nofixendofline"},
		"byte order mark":     {"\uFEFF" + text + "\n", "fixendofline"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.text)
			e := p.open("set " + c.option)
			e.keys("<F5>")
			agent := p.agent()
			say(agent, "One.\n")
			e.shows("One.")
			say(agent, "Two.\n")
			agent.Close()
			e.saysCommitted()
			same(t, "the file", strings.TrimRight(p.file(), "\n")+"\n", strings.TrimSuffix(c.text, "\n")+reply)
			same(t, "the commit", p.committed(), p.file())
		})
	}
}

func TestInstallReplacesAnOlderCopy(t *testing.T) {
	p := newProject(t, start)
	dir := filepath.Join(p.home, ".local/share/nvim/site/pack/docsync/start/docsync")
	stale := filepath.Join(dir, "plugin", "older.lua")
	check(os.WriteFile(stale, nil, 0o600))
	same(t, "the output", p.run(docsync, "install", "nvim", "--json"), `{"path":"`+dir+`","warnings":[]}`+"\n")
	if _, err := os.Stat(stale); err == nil {
		t.Error("a file of the older copy is left")
	}
	e := p.editor("")
	e.keys(":help docsync-keys<CR>")
	e.expect(`vim.fn.expand("%:t")`, "docsync.txt")
	e.lua(`vim.cmd.helptags(...)`, filepath.Join(dir, "doc"))
	same(t, "doc/tags", string(must(os.ReadFile("doc/tags"))), string(must(os.ReadFile(filepath.Join(dir, "doc", "tags")))))
}

func TestLoadsFromTheRuntimePath(t *testing.T) {
	p := newProject(t, start)
	e := p.editor(document, "set noloadplugins packpath= statusline=")
	e.lua(`vim.opt.rtp:append(...); vim.cmd.runtime("plugin/docsync.lua")`, must(os.Getwd()))
	e.state("ready")
}
