//go:build editors && unix

package nvim_test

import (
	"strings"
	"testing"
)

func TestDefaultKeysHideNoMappingOfThePersons(t *testing.T) {
	e := newProject(t, start).open("inoremap <M-CR> mine", "nnoremap ]gh :echo<CR>")
	e.until(`vim.fn.maparg("[g", "n") ~= ""`)
	e.expect(`vim.fn.maparg("<M-CR>", "i"), vim.fn.maparg("]g", "n"), vim.fn.maparg("g<CR>", "n")`, "mine  <Plug>(docsync-run)")
	e.keys(":silent edit code.go<CR>")
	e.expect(`vim.fn.maparg("g<CR>", "n")`, "")
}

func TestDefaultKeysAndFoldsCanBeTurnedOff(t *testing.T) {
	e := newProject(t, strings.Replace(start, "Why?\n", "", 1)).open("let g:docsync_keys = 0 | let g:docsync_folds = v:false | let g:docsync_window = 0")
	e.sees("send it with <F5>")
	e.expect(`vim.fn.maparg("<M-CR>", "i"), vim.fn.maparg("]g", "n"), vim.wo.foldmethod, vim.wo.linebreak`, "  manual false")
}

func TestFoldsStayWithTheConversation(t *testing.T) {
	e := newProject(t, start).open()
	e.until(`vim.wo.foldmethod == "expr"`)
	e.keys(":silent edit code.go<CR>")
	e.expect("vim.wo.foldmethod", "manual")
	e.keys("<C-^>")
	e.expect("vim.wo.foldmethod", "expr")
	e.keys(":Docsync detach<CR>")
	e.expect("vim.wo.foldmethod, #vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, {})", "manual 0")
}

func TestFoldedTurnsLeaveNoGap(t *testing.T) {
	e := newProject(t, strings.Replace(start, "Why?\n", "❯ A?\n\n### Re: a\n\nA.\n\n\n❯ B?\n\n### Re: b\n\nB.\n\n<!-- agent:boundary:0a1b2c3d -->\n", 1)).open()
	e.until(`vim.fn.foldlevel(11) == 1`)
	e.keys("zM")
	e.expect("vim.fn.foldclosedend(11), vim.fn.foldclosed(18), vim.fn.foldclosedend(18)", "17 18 22")
}

func TestOnlyNeovimsOwnStatusLineIsReplaced(t *testing.T) {
	e := newProject(t, start).open("set statusline&")
	e.sees("docsync: ready")
	e.expect("vim.wo.linebreak", "true")
	e.keys(":silent edit code.go<CR>")
	e.expect("vim.wo.linebreak, vim.wo.statusline == vim.go.statusline", "false true")
	e.keys("<C-^>:setlocal nolinebreak | setglobal statusline=mine<CR>GA.")
	e.until(`vim.wo.statusline == "mine"`)
	e.expect("vim.wo.linebreak", "false")
}

func TestAWindowWithoutTheFocusFollowsTheStream(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	e.keys("11G<F5>:vsplit code.go<CR>")
	agent := p.agent()
	say(agent, heading+lines(1, 99))
	e.sees("Line 99,")
}

func TestTheViewFollowsAsFarAsACursorAboveAllows(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	e.keys("8G<F5>")
	agent := p.agent()
	say(agent, heading+lines(1, 14))
	e.sees("Line 14,")
	say(agent, lines(15, 99))
	e.shows(line(99))
	e.expect(`vim.fn.line("w0"), vim.fn.getline(".")`, "8 Above.")
}

func TestAMenuOfPathsChangesNoKey(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	p.put("plant.go", "package plant\n")
	e.keys("11GA @pl")
	e.until("vim.fn.pumvisible() == 1")
	e.write("a")
	e.until("vim.fn.pumvisible() == 1")
	e.write("\nme@pl @pl")
	e.until("vim.fn.pumvisible() == 1")
	e.keys("<F5>next")
	p.answer(e, "Because.\n")
	e.shows("❯ Why? @pla")
	e.shows("❯ me@pl @pl")
	e.shows("next")
}
