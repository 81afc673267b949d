package lsp

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"docsync/internal/paths"
	"docsync/internal/testing/rig"
)

func TestOnlyAnActionForThatRequestGrantsAPermission(t *testing.T) {
	for _, name := range []string{"helix", "Kate"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.WithAgent(t, "acp", rig.ACPScript)
			r.Replace("Why?", "Ask me.")
			e := startEditor(t, r, name, "")
			e.do(runCommand)
			e.AwaitText(e.noted, "make clean")

			actions := e.actions()
			for _, n := range []int{0, 1, len(actions) - 1} {
				if actions[n].Command["command"] == allowCommand {
					t.Errorf("action %d of %v grants the permission", n, actions)
				}
			}
			if actions := e.actions("source.fixAll"); len(actions) > 0 {
				t.Errorf("an editor that runs actions at a save gets %v", actions)
			}
			if inZedsMenu := e.actions("", "quickfix", "refactor", "source"); len(inZedsMenu) != len(actions) {
				t.Errorf("an editor that lists all its kinds gets %v", inZedsMenu)
			}
			e.do(allowCommand)
			e.AwaitText(e.said, "must name its request")

			first := e.action("Allow (Yes): Step 1")
			e.take(first)
			e.AwaitText(e.noted, "Step 2")
			e.take(first)
			e.Await("the stale answer fails", func() bool { return strings.Count(e.noted(), "\n") > 1 })
			e.take(e.action("Deny (No): Step 2"))
			e.AwaitText(e.said, "committed ")
			e.WantCount(e.Noted("chosen"), `"q1","result":{"outcome":{"optionId":"-y"`, 1)
			e.WantCount(e.Noted("chosen"), `"q2","result":{"outcome":{"optionId":"no"`, 1)
		})
	}
}

func TestTurnsAreSymbolsAndFoldsAndActionsAreLenses(t *testing.T) {
	for _, name := range []string{"Zed", "Kate"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.WithAgent(t, "command", "")
			r.Turn("doc.md", "### Re: why\n\nBecause.")
			e := startEditor(t, r, name, "")
			e.replace("Idle.", "Unsaved\nlines.")
			lines := strings.Split(e.Text(), "\n")
			prompt, boundary := slices.Index(lines, "❯ Why?"), slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "boundary") })

			var symbols []struct {
				Name  string
				Range protocol.Range
			}
			e.decoded("textDocument/documentSymbol", e.document(), &symbols)
			if len(symbols) != 2 || symbols[0].Name != "Why?" || int(symbols[0].Range.Start.Line) != prompt {
				t.Errorf("the symbols are %v, and the prompt is on line %d", symbols, prompt)
			}
			var folds []struct{ StartLine, EndLine int }
			e.decoded("textDocument/foldingRange", e.document(), &folds)
			if len(folds) != 1 || folds[0].StartLine != prompt || folds[0].EndLine < slices.Index(lines, "Because.") || folds[0].EndLine > boundary {
				t.Errorf("the folds are %v in %q", folds, lines)
			}
			var lenses []struct {
				Range   protocol.Range
				Command struct{ Title string }
			}
			e.decoded("textDocument/codeLens", e.document(), &lenses)
			if len(lenses) != 4 || lenses[0].Command.Title != "Run" || int(lenses[0].Range.Start.Line) != boundary+1 {
				t.Errorf("the lenses are %v in %q", lenses, lines)
			}
		})
	}
}

func TestPathsCompleteAfterAnAt(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "")
	r.Write("src/quokka.txt", "")
	e := startEditor(t, r, "Kate", "")
	for typed, want := range map[string][]string{"😀字 @quok": {"😀字 @src/quokka.txt!"}, "😀字m@quok": nil} {
		e.change(func(string) string { return typed + "!" })
		params := e.document()
		params["position"] = protocol.Position{Character: 9}
		var list struct {
			Items []struct{ TextEdit protocol.TextEdit }
		}
		e.decoded("textDocument/completion", params, &list)
		var got []string
		for _, item := range list.Items {
			got = append(got, applied(e.Text(), []protocol.TextEdit{item.TextEdit}))
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
}

func TestAPlainFileIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Because.")
	r.Write("doc.md", "# A project\n")
	e := startEditor(t, r, "helix", "")
	e.do(runCommand)
	e.AwaitText(e.said, "not a conversation")
	e.notify("$/unknown", object{})
	if actions := e.actions(); len(actions) != 1 || e.file() != "# A project\n" || paths.Exists(r.Path(".git/docsync")) {
		t.Errorf("the actions are %v, and the file is %q", actions, e.file())
	}
}
