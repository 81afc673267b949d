//go:build unix

package changes_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"docsync/internal/agent"
	"docsync/internal/changes"
	"docsync/internal/config"
	"docsync/internal/edit"
	"docsync/internal/process"
)

// In each file, the replay would give the very text if it were less strict.
func TestAnEditThatProvesNothingIsNotCredited(t *testing.T) {
	t.Parallel()
	s := newShop(t, `printf 'a\nb\na\n' | tee failed >twice; ln -s failed link; commit`)
	s.begin()
	s.watch.Tool(agent.ToolCall{ID: "1", Status: "failed", Edits: []edit.Change{{Path: s.Path("failed"), Action: replacing("b", "B")}}})
	s.agentEdits("twice", "a", "A")
	s.sh("sed -i s/b/B/ failed; sed -i s/a/A/ twice; rm link")
	s.report("link", edit.Delete{})
	s.end()
	s.wantListed("changed failed by unknown; removed link by unknown; changed twice by unknown")
}

func TestADryRunTouchesNothing(t *testing.T) {
	t.Parallel()
	s, _, after := newMixedTurn(t)
	s.Check(s.undo(changes.Request{All: true, DryRun: true}))
	s.wantPicture("..", after)
	s.wantRefusal("no_record", "no undo to redo", s.redo)
}

func TestNoUndoWhileAnAgentIsAtWorkUnwatched(t *testing.T) {
	t.Parallel()
	s, _, _ := newMixedTurn(t)
	s.AgentAtWork = func() bool { return true }
	s.wantRefusal("conflict", "an agent is at work", func() error { return s.undo(all) })
}

func TestAFileThatHasGrownTooLargeToKeepIsNotReplaced(t *testing.T) {
	t.Parallel()
	s := newShop(t, `echo 1 >a; commit`)
	s.take("chmod +x a")
	s.Check(os.Truncate(s.Path("a"), 9<<20))
	s.wantRefusal("conflict", `"a" overlap`, func() error { return s.undo(all) })
}

func TestADamagedSurveyMakesNoRecord(t *testing.T) {
	t.Parallel()
	s := newShop(t, `echo my own words >a`)
	s.begin()
	s.sh("echo agent >a")
	survey := filepath.Join(s.Tree.StateDir, "changes", "1-"+s.turn.ID, "survey")
	data, err := os.ReadFile(survey)
	s.Check(err)
	s.Check(os.WriteFile(survey, []byte(strings.Replace(string(data), "my own words", "my own wo\x00ds", 1)), 0o600))
	if _, err := s.watch.End(true); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Fatal(err)
	}
	s.wantRefusal("no_record", "nothing is known", func() error { return s.undo(all) })
}

func TestAStrippedEnvironmentSeesNoFileThatThePersonIgnores(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.Write("../home/elsewhere/git/ignore", "secret\n")
	s.Check(config.Remember([]string{"XDG_CONFIG_HOME=" + s.Path("../home/elsewhere")}, s.Tree.CommonDir()))
	s.Env = process.Without(s.Env, "XDG_CONFIG_HOME")
	s.take("echo 1 | tee secret >new")
	s.wantListed("added new by unknown")
}
