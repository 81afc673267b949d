//go:build editors && unix

package nvim_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"docsync/editors/scenarios"
	"docsync/internal/testing/races"
)

// The person has no settings.
func TestScenarios(t *testing.T) {
	t.Parallel()
	scenarios.Suite{
		Program: docsync,
		Env:     []string{races.Variable(t.Name())},
		Start: func(t *testing.T, place *scenarios.Place) scenarios.Driver {
			place.Provide(t, "nvim")
			place.Run(t, "docsync", "install", "nvim")
			e := startEditor(t, place.Command("nvim", "--embed", "-n", "-i", "NONE"))
			e.lua(`said = {}
				local show = require("docsync.show")
				for _, name in ipairs({ "say", "notice" }) do
					local real = show[name]
					show[name] = function(text) table.insert(said, text); real(text) end
				end`)
			return driver{e}
		},
		MishapsInCRLF: true,
	}.Run(t)
}

// A driver plays the shared scenarios in Neovim, on a screen of 80 by 24.
type driver struct{ e *editor }

// normal leaves whatever mode Neovim is in.
const normal = `<C-\><C-n>`

var keyNames = strings.NewReplacer("\n", "<CR>", "<", "<lt>")

// send returns once Neovim has read the keys.
func (d driver) send(keys string) error {
	if _, err := d.e.try("nvim_input", keys); err != nil {
		return err
	}
	// A request is also served while a command waits for the daemon.
	return d.wait(`vim.fn.state("m") == "" and not require("docsync.moment").is_blocked()`)
}

func (d driver) wait(condition string) error {
	if !poll(func() bool { value, _ := d.ask("return tostring(" + condition + ")"); return value == "true" }) {
		return errors.New("gave up waiting for " + condition)
	}
	return nil
}

// ask runs Lua that returns a string.
func (d driver) ask(code string, args ...any) (string, error) {
	value, err := d.e.try("nvim_exec_lua", code, args)
	text, _ := value.(string)
	return text, err
}

// list runs Lua that returns a list of strings.
func (d driver) list(code string) ([]string, error) {
	text, err := d.ask(`return table.concat((function() ` + code + ` end)(), "\0")`)
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 }), err
}

func (d driver) Reset() error {
	return d.send(normal + ":silent! tabonly! | silent! %bwipeout! | lua said = {}; require('docsync.show').dismiss()<CR><C-l>")
}

func (d driver) Open(path string) error { return d.send(normal + ":silent edit " + path + "<CR>") }

// Type starts Insert mode if need be. The scenarios only ever type at the end of a line.
func (d driver) Type(text string) error {
	if mode, err := d.ask("return vim.fn.mode()"); err != nil {
		return err
	} else if mode != "i" {
		text = "A" + text
	}
	for _, key := range text {
		if err := d.send(keyNames.Replace(string(key))); err != nil {
			return err
		}
	}
	return nil
}

func (d driver) Press(key scenarios.Key) error {
	return d.send(map[scenarios.Key]string{
		scenarios.UndoKey:  normal + ":silent undo<CR>",
		scenarios.RedoKey:  normal + ":silent redo<CR>",
		scenarios.Save:     normal + ":silent write<CR>",
		scenarios.Reload:   normal + ":silent edit!<CR>",
		scenarios.ScrollUp: normal + "<C-b><C-b>",
		scenarios.Fold:     normal + "zc",
	}[key])
}

func (d driver) GoTo(line int) error { return d.send(fmt.Sprintf("%s%dGA", normal, line+1)) }

func (d driver) Select(first, last int) error {
	return d.send(fmt.Sprintf("%s%dGV%dG", normal, first+1, last+1))
}

func (d driver) Do(command scenarios.Command, argument string) error {
	hasKey, err := d.ask(`return vim.fn.maparg("<M-CR>", "n")`)
	switch {
	case err != nil:
		return err
	case command == scenarios.Run && hasKey != "":
		return d.send("<M-CR>")
	case command == scenarios.NextTurn:
		return d.send(normal + "]g")
	case command == scenarios.PreviousTurn:
		return d.send(normal + "[g")
	case command == scenarios.Ask:
		return d.send(":Docsync ask<CR>")
	case command == scenarios.Interrupt:
		command = "run --now"
	}
	return d.send(fmt.Sprintf("%s:Docsync %s %s<CR>", normal, command, argument))
}

func (d driver) Choose(label string) error {
	labels, err := d.Offered()
	n := slices.IndexFunc(labels, func(offered string) bool { return strings.Contains(offered, label) })
	if err != nil || n < 0 {
		return errors.Join(err, fmt.Errorf("%q is not among %q", label, labels))
	}
	if menu, _ := d.ask("return tostring(vim.fn.pumvisible())"); menu == "1" {
		return d.send(strings.Repeat("<C-n>", n+1) + "<C-y>")
	}
	return d.send("gg" + strings.Repeat("<Tab>", n+1) + "<CR>")
}

func (d driver) Agree(yes bool) error {
	if err := d.wait(`vim.bo.filetype == "docsync-choice"`); err != nil {
		return err
	}
	if yes {
		return d.send("<Tab><CR>")
	}
	return d.send("<Tab><Tab><CR>")
}

func (d driver) Text(path string) (string, error) {
	return d.ask(`return table.concat(vim.fn.getbufline(vim.fn.bufadd(...), 1, "$"), "\n") .. "\n"`, path)
}

func (d driver) Cursor() (at scenarios.Position, err error) {
	text, err := d.ask(`return ("%d %q"):format(vim.fn.line(".") - 1, vim.api.nvim_buf_get_name(0))`)
	if err == nil {
		_, err = fmt.Sscanf(text, "%d %q", &at.Line, &at.Path)
	}
	return at, err
}

func (d driver) Screen() (string, error) {
	screen, err := d.ask(screenText)
	return strings.NewReplacer("↪", "", "│", "").Replace(screen), err
}

func (d driver) Status() (string, error) {
	return d.ask(`return vim.api.nvim_eval_statusline(vim.wo.statusline, {}).str`)
}

func (d driver) Messages() ([]string, error) { return d.list("return said") }

func (d driver) Offered() ([]string, error) {
	return d.list(`if vim.fn.pumvisible() == 1 then
			return vim.tbl_map(function(item) return item.word end, vim.fn.complete_info().items)
		end
		local lines = vim.bo.filetype == "docsync-choice" and vim.fn.getline(1, "$") or {}
		return vim.tbl_filter(function(line) return vim.startswith(line, "  ▸ ") end, lines)`)
}

func (d driver) Hint() (string, error) {
	return d.ask(`local row = vim.fn.line(".") - 1
		local mark = vim.api.nvim_buf_get_extmarks(0, -1, { row, 0 }, { row, -1 }, { type = "virt_text", details = true })[1]
		return mark and mark[4].virt_text[1][1] or ""`)
}

func (d driver) Look(line int) (string, error) {
	return d.ask(`local looks = {}
		for _, mark in ipairs(vim.inspect_pos(0, ..., 2).extmarks) do
			table.insert(looks, vim.api.nvim_get_hl(0, { name = mark.opts.hl_group, link = false }))
		end
		return vim.inspect(looks)`, line)
}
