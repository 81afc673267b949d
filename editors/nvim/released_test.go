//go:build editors && unix

package nvim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"docsync/internal/testing/released"
)

// withReleasedPlugin is newProject with the released plugin in place of today's. The released
// program only installs it and is not on the PATH, so the daemon can only be today's.
func withReleasedPlugin(t *testing.T, text string) *project {
	p := newProject(t, text)
	installed := filepath.Join(p.home, ".local/share/nvim/site/pack/docsync/start/docsync")
	must(os.Stat(installed))
	check(os.RemoveAll(installed))
	p.run(released.Program(t), "install", "nvim")
	return p
}

func TestReleasedPluginStreamsATurn(t *testing.T) {
	p := withReleasedPlugin(t, strings.Replace(start, "Why?\n", "\n", 1))
	e := p.open("unlet g:did_load_filetypes") // with Neovim's own Markdown support
	e.keys("11GiWhy?<F5>")
	agent := p.agent()
	if !strings.Contains(p.prompt(), "Why?") {
		t.Fatal("the agent did not see the unsaved prompt:", p.prompt())
	}
	say(agent, heading+lines(1, 1))
	e.shows(line(1))
	e.state("script: answering")
	say(agent, lines(2, 2))
	agent.Close()
	e.saysCommitted()
	e.state("idle")
	same(t, "the buffer", e.text(), answered(lines(1, 2)))
	same(t, "the commit", p.committed(), e.text())
	same(t, "git status", p.run("git", "status", "--porcelain"), "")
	e.expect(`vim.fn.mode(), vim.fn.getline("."), vim.fn.charcol("."), vim.bo.modified`, "i ❯ Why? 7 false")
}

func TestReleasedPluginKeepsTypingDuringAStream(t *testing.T) {
	p := withReleasedPlugin(t, start)
	e := p.open()
	e.keys("<F5>")
	agent := p.agent()
	want := typeDuring(e, agent, func() {})
	agent.Close()
	e.saysCommitted()
	same(t, "the buffer", e.text(), want)
	same(t, "the commit", p.committed(), answered(lines(1, 200)))
	checkUndo(e)
	checkSave(p, e)
}

func TestTodaysPluginWorksWithTheReleasedDaemon(t *testing.T) {
	p, program := newProject(t, start), released.Program(t)
	p.put(".git/docsync/config.toml", strings.Replace(settings, "byline = false\n", "", 1))
	t.Cleanup(func() { p.run(program, "stop") })
	e := p.open(fmt.Sprintf("let g:docsync_program = %q", program))
	e.keys("<F5>:Docsync status<CR><C-w>p")
	e.pageShows("script: thinking")
	p.answer(e, heading+"Because.\n")
	e.state("ready")
	e.keys(":Docsync show<CR>")
	e.notices("unknown command")
}
