//go:build editors && unix

package scenarios

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// An Ability is something that not every editor lets a plugin do. Its text is a row of the table in docs/editors.md.
type Ability string

// The abilities.
const (
	OneUndo      Ability = "one undo takes an answer out"
	Following    Ability = "the view follows the answer"
	Drawing      Ability = "draws authors differently, and a hint"
	Folding      Ability = "folds turns"
	TurnKeys     Ability = "keys for the next and the previous turn"
	ClosingMenus Ability = "a request's menu closes when it is answered elsewhere"
	OtherFiles   Ability = "commands and `ask` in other files"
	Reviewing    Ability = "shows a turn's changes, and reloads those files"
	Managing     Ability = "`new`, `list`, `compact` and `fork`"
)

// needing names the scenarios that are left out for an editor that lacks an ability. All others hold for every editor.
var needing = map[Ability][]string{
	OneUndo:      {"one-undo"},
	Following:    {"follow"},
	Drawing:      {"looks", "hint"},
	Folding:      {"fold"},
	TurnKeys:     {"next-and-previous"},
	ClosingMenus: {"answered-elsewhere"},
	OtherFiles:   {"from-another-file", "request-not-showing", "ask", "ask-unsaved"},
	Reviewing:    {"changes", "undo-and-redo"},
	Managing:     {"new", "list", "compact", "fork"},
}

func (suite Suite) leavesOut(scenario string) bool {
	return slices.ContainsFunc(suite.Lacks, func(ability Ability) bool { return slices.Contains(needing[ability], scenario) })
}

// checkManual compares the editor's column of the manual's table with what it lacks. It runs in the editor's own folder.
func (suite Suite) checkManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/editors.md")
	need(t, err)
	row := func(start string) []string {
		for line := range strings.Lines(string(manual)) {
			if strings.HasPrefix(line, start) {
				return strings.Split(strings.Trim(line, "| \n"), " | ")
			}
		}
		t.Fatalf("docs/editors.md has no row that starts with %q", start)
		return nil
	}
	column := slices.Index(row("| what |"), suite.Editor)
	if column < 0 {
		t.Fatalf("docs/editors.md has no column for %s", suite.Editor)
	}
	for ability := range needing {
		cell := row("| " + string(ability) + " |")[column]
		if strings.HasPrefix(cell, "yes") == slices.Contains(suite.Lacks, ability) {
			t.Errorf("docs/editors.md says %q for %q, and the suite is told otherwise", cell, ability)
		}
	}
}
