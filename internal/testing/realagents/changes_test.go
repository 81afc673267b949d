//go:build agents && linux

package realagents

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"docsync/internal/testing/model"
	"docsync/internal/testing/rig"
)

// listChanges returns a line for each change of the last turn.
func (r *Rig) listChanges() (list string) {
	changes, _ := r.Docsync("changes", "doc.md").Must()["changes"].([]any)
	for _, item := range changes {
		c := rig.Reply(item.(map[string]any))
		list += fmt.Sprintln(c.Get("path"), c.Get("kind"), c.Get("by"))
	}
	return list
}

// picture returns the name, the mode and the very bytes of each file in a folder.
func (r *Rig) picture(folder string) (all string) {
	entries, err := os.ReadDir(r.Path(folder))
	r.Check(err)
	for _, entry := range entries {
		info, err := entry.Info()
		r.Check(err)
		all += fmt.Sprintf("%s %v %q\n", entry.Name(), info.Mode(), r.Read(folder+"/"+entry.Name()))
	}
	return all
}

func TestAnAgentsOwnEditsAreKnownAndUndone(t *testing.T) {
	Each(t, func(t *testing.T, a *Agent) {
		r := New(t, a, Asking)
		for _, name := range []string{"all", "edit", "over", "shared", "shell"} {
			r.Write("files/"+name, recipe)
		}
		r.Write("files/dos", strings.ReplaceAll(recipe, "\n", "\r\n"))
		r.Write("files/gone", recipe)
		r.Write("files/tool", "\x00\xff")
		r.Git("add", "files")
		r.Git("commit", "-qm", "Files")
		r.Write("files/edit", "staged\n"+recipe)
		r.Git("add", "files")
		r.Write("files/edit", "earlier\nstaged\n"+recipe)
		before, index := r.picture("files"), r.Git("ls-files", "--stage", "files")

		edit := func(name string) model.Call { return a.Edit(r.Path(name), "\tsea salt", "\trock salt") }
		const script = "cd files && echo more | tee -a shell >>tool && chmod +x tool && mv gone ../../gone && ln -s shell link; cd .."
		calls := []model.Call{edit("files/edit"), edit("files/dos"), edit("files/shared"), a.Shell(script)}
		if a == Codex { // It has only patches.
			calls = append(calls, r.applyPatch("*** Update File: files/all\n@@\n-\tsalt\n+\tair\n@@\n-\tsea salt\n+\tsea air\n"),
				r.applyPatch("*** Add File: files/new\n+one\n*** Add File: files/over\n+one\n"))
		} else {
			calls = append(calls, r.replaceAll("files/all", "salt", "air"), r.write("files/new", "\tone\n"), r.write("files/over", "\tone\n"))
		}
		replies := r.reads("files/all", "files/edit", "files/dos", "files/over", "files/shared")
		for _, call := range calls {
			replies = append(replies, model.Use(call))
		}
		// The person edits a file while the model thinks.
		thinking := make(chan struct{})
		replies[0].Hold = thinking
		run := r.Run("Change them.", append(replies, model.Say("### Re: files\n\nDone."))...)
		run.Await("the model was asked", func() bool { return len(r.Model.Requests()) > 0 })
		r.Write("files/shared", "mine\n"+recipe)
		close(thinking)
		run.approveAll()

		overwriter := map[*Agent]string{Claude: "agent", Gemini: "agent", Codex: "unknown", OpenCode: "unknown"}[a]
		want := "files/all changed agent\nfiles/dos changed agent\nfiles/edit changed agent\n" +
			"files/gone removed unknown\nfiles/link added unknown\nfiles/new added agent\nfiles/over changed " + overwriter +
			"\nfiles/shared changed unknown\nfiles/shell changed unknown\nfiles/tool changed unknown\n"
		if got := r.listChanges(); got != want {
			t.Errorf("the changes are:\n%s%v", got, r.Docsync("show", "doc.md").Must())
		}
		if !r.Committed("[`files/new`](files/new)") || r.Committed("files/shell") {
			t.Error(r.Read("doc.md"))
		}

		r.WantFailure(r.Docsync("undo", "doc.md").Reply(), "unattributed", "files/shared")
		r.Docsync("undo", "doc.md", "--all").Must()
		if got := r.picture("files"); got != before || r.Git("ls-files", "--stage", "files") != index {
			t.Errorf("the undo has left:\n%s", got)
		}

		r.Run("And now?", model.Say("Nothing.")).Must()
		requests := r.Model.Requests()
		if told := requests[len(requests)-1].Body; !strings.Contains(told, "has undone what an earlier turn did") {
			t.Errorf("the model is not told of the undo: %.2000s", told)
		}
	})
}

func TestOpenCodesPatchesAreKnown(t *testing.T) {
	r := New(t, OpenCode)
	// It has the tool only for models with such a name.
	const settings = "../home/.config/opencode/opencode.json"
	r.Write(settings, strings.ReplaceAll(r.Read(settings), "large", "gpt-5"))
	for _, name := range []string{"edit", "from", "gone"} {
		r.Write(name, recipe)
	}
	patch := "*** Update File: edit\n@@\n-\tsalt\n+\tair\n*** Update File: from\n*** Move to: to\n@@\n-c\n+C\n*** Delete File: gone\n*** Add File: new\n+one\n"
	r.Run("Change them.", model.Use(r.applyPatch(patch)), model.Say("Done.")).Must()
	if got := r.listChanges(); got != "edit changed agent\nfrom removed unknown\ngone removed agent\nnew added agent\nto added unknown\n" {
		t.Errorf("the changes are:\n%s%v", got, r.Docsync("show", "doc.md").Must())
	}
}
