//go:build editors && unix

package nvim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Neovim's question at a save would take the next key for its answer.
func TestFileThatChangedBeforeThePluginLooked(t *testing.T) {
	for name, act := range map[string]func(*project, *editor){
		"before the first command": func(p *project, _ *editor) { p.put(document, strings.Replace(start, "Above.", "Theirs.", 1)) },
		"in BufWritePost": func(_ *project, e *editor) {
			e.keys(":autocmd BufWritePost *.md ++once call system('sed -i s/Above/Theirs/ plan.md')<CR>:Docsync attach<CR>")
			e.state("ready")
			e.keys(":silent write<CR>")
		},
		"in BufReadPost": func(_ *project, e *editor) {
			e.keys(":autocmd BufReadPost *.md ++once call system('sed -i s/Above/Theirs/ plan.md')<CR>:Docsync attach<CR>")
			e.state("ready")
			e.keys(":silent edit<CR>")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, start)
			e := p.editor(document, "let g:docsync_auto_attach = 0")
			e.lua(`vim.env.AGENT = ...`, p.home)
			act(p, e)
			e.keys("GA<F5>")
			agent := p.agent()
			e.write(" say yes")
			say(agent, heading+lines(1, 1))
			agent.Close()
			e.saysCommitted()
			same(t, "the file", p.file(), strings.NewReplacer("Above.", "Theirs.", "Below.", "Below. say yes").Replace(answered(lines(1, 1))))
		})
	}
}

func TestFileThatChangedUnderTextTypedBeforeTheFirstCommand(t *testing.T) {
	p := newProject(t, start)
	e := p.editor(document, "let g:docsync_auto_attach = 0")
	e.lua(`vim.env.AGENT = ...`, p.home)
	e.write("GA mine")
	theirs := strings.Replace(start, "Above.", "Theirs.", 1)
	p.put(document, theirs)
	e.keys("<F5>")
	agent := p.agent()
	e.write(" say yes")
	say(agent, "An answer.\n")
	agent.Close()
	e.notices("Keep your text with :write!")
	e.shows("Below. mine say yes")
	same(t, "the file", p.file(), theirs)
}

// An autocommand that is not nested saves without BufWritePost.
func TestAutosave(t *testing.T) {
	p, e, agent := midStream(t, "autocmd InsertLeave *.md silent update")
	e.keys("GA mine<Esc>A more<Esc>ooops<Esc>uA")
	say(agent, lines(2, 3))
	agent.Close()
	e.saysCommitted()
	same(t, "the file", p.file(), strings.Replace(answered(lines(1, 3)), "Below.", "Below. mine more", 1))
}

func TestUnmodifiedBufferFollowsARebase(t *testing.T) {
	p := newProject(t, start)
	for n := range 20 {
		p.put(document, strings.Replace(start, "Above.", fmt.Sprint("Commit ", n, strings.Repeat("\nMore.", n)), 1))
		p.run("git", "commit", "-qam", "Edit")
	}
	e := p.open()
	e.keys("GA")
	e.lua("")
	for range 5 {
		p.run("git", "rebase", "-q", "--force-rebase", "HEAD~20")
		eventually(t, "the last text", func() bool { return e.text() == p.file() })
		e.expect(`vim.fn.getline(".")`, "Below.")
	}
}

func TestEditorThatWakesAfterItWasGivenUp(t *testing.T) {
	p := newProject(t, front+"# Plan\n\n<!-- agent:exchange -->\n\nWhy?\n\n- one\n\n<!-- /agent:exchange -->\n")
	e := p.open()
	agent, finish := p.respond()
	say(agent, heading+lines(1, 1))
	e.shows(line(1))
	e.keys("GO<CR>And then?<Esc>")
	e.shows("And then?")
	e.suspend()
	p.run(docsync, "recover", document, "--force-disk")
	say(agent, lines(2, 3))
	finish()
	e.resume()
	e.notices("either save over the file or reload it")
	e.keys(":silent write!<CR>")
	e.notices("answer is missing")
	p.run(docsync, "recover", document)
	for _, once := range []string{line(1), line(3), "And then?", "agent:boundary"} {
		if strings.Count(e.text(), once) != 1 {
			t.Fatalf("%q is not there once:\n%s", once, e.text())
		}
	}
}

// As when a reload meets git between removing the file and writing it.
func TestBufferThatWasLoadedFromNoFile(t *testing.T) {
	p := newProject(t, start)
	check(os.Remove(filepath.Join(p.dir, document)))
	e := p.editor(document)
	e.keys(":Docsync attach<CR>")
	e.state("ready")
	p.put(document, start)
	e.shows("Below.")
	e.write("GA mine")
	e.shows("Below. mine")
}

func TestChangeOfTheSameTimeAndSizeIsReloadedAndNotSaved(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	e.record()
	p.put("next", strings.Replace(start, "Above.", "Later.", 1))
	p.run("sh", "-c", "touch -r plan.md next && mv next plan.md")
	e.shows("Later.")
	e.expect(`sent["editor/change"], sent["editor/saved"]`, "0 0")
}

func TestAutocommandThatChangesTheBufferAtEveryLoad(t *testing.T) {
	p := newProject(t, strings.Replace(start, "Above.", "Above.  ", 1))
	e := p.open(`autocmd BufReadPost *.md silent! %s/ \+$// | setlocal nomodified`)
	e.keys("<F5>")
	p.answer(e, heading+lines(1, 1))
	same(t, "the buffer", e.text(), p.file())
}

func TestSecondWriteDuringAReloadKeepsTheCursor(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	e.lua(`vim.api.nvim_create_autocmd("BufReadPost", { once = true, callback = function()
		vim.fn.system({ "sed", "-i", [[s/^# Plan/&\n\nTwo\nmore/]], "plan.md" })
	end })`)
	e.write("GA")
	p.put(document, strings.Replace(start, "Above.", "First.", 1))
	e.shows("more")
	e.write(" mine")
	e.shows("Below. mine")
}

// The daemon asks for a reload, and by then the file is as it was, but for its time.
func TestSaveAsksNothingAfterAChangeAndBack(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	e.lua(`local mirror, text = require("docsync.attachment").of().mirror, ...
		local reload = mirror.reload
		mirror.reload = function(...)
			mirror.reload, asked = nil, true
			vim.fn.writefile(vim.split(text, "\n"), "plan.md", "b")
			reload(...)
		end`, start)
	p.put(document, "Away.\n")
	e.until("asked")
	checkSave(p, e)
}
