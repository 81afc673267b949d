//go:build editors && unix

package emacs_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"docsync/editors/scenarios"
	"docsync/internal/testing/races"
)

// The person has no init file.
func TestScenarios(t *testing.T) {
	t.Parallel()
	scenarios.Suite{
		Program: docsync,
		Env:     []string{races.Variable(t.Name())},
		Start: func(t *testing.T, place *scenarios.Place) scenarios.Driver {
			place.Run(t, "docsync", "install", "emacs")
			return driver{startEditor(t, place.Home, place.Repo, place.Env), place.Repo}
		},
		MishapsInCRLF: true,
	}.Run(t)
}

// A driver plays the shared scenarios in Emacs.
type driver struct {
	*editor
	repo string
}

// Reset also fails if the package has signalled an error where no one waited for it.
func (d driver) Reset() error {
	messages, err := d.eval("(test-messages)")
	if err != nil {
		return err
	}
	if _, err := d.eval("(test-reset)"); err != nil {
		return err
	}
	if asking, _ := d.eval("(minibufferp (window-buffer (active-minibuffer-window)))"); asking == "t" {
		return errors.Join(errors.New("a question was left open"), d.send("\x1d"))
	}
	if strings.Contains(messages, "Error running timer") || strings.Contains(strings.ToLower(messages), "error in ") {
		return errors.New(messages)
	}
	return nil
}

// answer replaces what the minibuffer starts with, and presses Enter.
func answer(text string) string { return "\x01\x0b" + text + enter }

func (d driver) Open(path string) error { return d.send(ctrlX + "\x06" + answer(path)) }

func (d driver) Type(text string) error {
	for _, key := range strings.ReplaceAll(text, "\n", enter) {
		if err := d.send(string(key)); err != nil {
			return err
		}
	}
	return nil
}

func (d driver) Press(key scenarios.Key) error {
	return d.send(map[scenarios.Key]string{
		scenarios.UndoKey:  undo,
		scenarios.RedoKey:  redo,
		scenarios.Save:     save,
		scenarios.Reload:   command("revert-buffer") + "yes" + enter,
		scenarios.ScrollUp: meta + "v" + meta + "v",
		scenarios.Fold:     prefix + "\t",
		// The usual key would put a sole match in without offering it.
		scenarios.Complete: command("completion-help-at-point"),
	}[key])
}

func toLine(line int) string { return fmt.Sprintf("%sgg%d%s", meta, line+1, enter) }

// GoTo also centres the line, since a scenario may look at those around it.
func (d driver) GoTo(line int) error { return d.send(toLine(line) + ctrlE + ctrlL) }

func (d driver) Select(first, last int) error {
	return d.send(toLine(first) + "\x00" + toLine(last) + ctrlE)
}

var commandKeys = map[scenarios.Command]string{
	scenarios.Run: runKey, scenarios.Interrupt: prefix + "i", scenarios.Retry: prefix + "r", scenarios.Cancel: prefix + "k",
	scenarios.Approve: prefix + "a", scenarios.NextTurn: prefix + "n", scenarios.PreviousTurn: prefix + "p",
	scenarios.Changes: prefix + "c", scenarios.Undo: prefix + "u", scenarios.Redo: prefix + "U", scenarios.List: prefix + "l",
}

func (d driver) Do(name scenarios.Command, argument string) error {
	keys := commandKeys[name]
	bound, err := d.eval("(commandp (key-binding %q))", keys)
	if err != nil {
		return err
	}
	if keys == "" || bound != "t" {
		keys = command("docsync-" + string(name))
	}
	if argument != "" {
		keys += answer(filepath.Join(d.repo, argument))
	}
	return d.send(keys)
}

func (d driver) Choose(label string) error {
	labels, err := d.Offered()
	n := slices.IndexFunc(labels, func(offered string) bool { return strings.Contains(offered, label) })
	if err != nil || n < 0 {
		return errors.Join(err, fmt.Errorf("%q is not among %q", label, labels))
	}
	if asking, _ := d.eval("(minibufferp)"); asking != "t" {
		return d.send(meta + "\t")
	}
	return d.send(labels[n] + enter)
}

func (d driver) Agree(yes bool) error {
	if err := d.wait(`(string-search "(yes or no)" (or (minibuffer-prompt) ""))`); err != nil {
		return err
	}
	if yes {
		return d.send("yes" + enter)
	}
	return d.send("no" + enter)
}

func (d driver) Text(path string) (string, error) { return d.eval("(test-text %q)", path) }

func (d driver) Cursor() (at scenarios.Position, err error) {
	if at.Path, err = d.eval("buffer-file-name"); err != nil {
		return at, err
	}
	at.Line, err = d.number("(1- (line-number-at-pos))")
	return at, err
}

// Screen leaves out the backslash with which Emacs ends a line that goes on.
func (d driver) Screen() (string, error) {
	screen, err := d.tmux("capture-pane", "-p")
	return strings.ReplaceAll(screen, "\\\n", "\n"), err
}

func (d driver) Status() (string, error) {
	screen, err := d.Screen()
	for line := range strings.Lines(screen) {
		if _, status, found := strings.Cut(line, "docsync: "); found && strings.HasPrefix(line, "-") {
			return status, nil
		}
	}
	return "", err
}

func (d driver) lines(form string) ([]string, error) {
	text, err := d.eval("%s", form)
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }), err
}

func (d driver) Messages() ([]string, error) { return d.lines("(test-messages)") }

func (d driver) Offered() ([]string, error) { return d.lines("(test-offered)") }

func (d driver) Hint() (string, error) { return d.eval("(test-hint)") }

func (d driver) Look(line int) (string, error) { return d.eval("(test-look %d)", line) }
