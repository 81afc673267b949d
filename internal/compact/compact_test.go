//go:build unix

package compact_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"docsync/internal/testing/editortest"
	"docsync/internal/testing/rig"
	"docsync/ipc"
	"docsync/patch"
)

const (
	archive = "doc.archive.md"
	closer  = "<!-- /agent:exchange -->"
)

func keeping(n int) ipc.Params { return ipc.Params{Keep: &n, Summary: "So far, so good."} }

func question(n int) string { return fmt.Sprintf("Question %d?", n) }
func answer(n int) string   { return fmt.Sprintf("Answer %d.", n) }

func response(n int) string { return "### Re: it\n\nThe same line.\n\n" + answer(n) }

// withTurns returns a rig whose doc.md has had so many turns, and whose agent runs a script.
func withTurns(t *testing.T, turns int, script string) *rig.Rig {
	t.Parallel()
	r := rig.WithAgent(t, "command", script)
	exchange := ""
	for n := 1; n <= turns; n++ {
		exchange += patch.Mark + question(n) + "\n\n" + response(n) + "\n\n"
	}
	if turns > 0 {
		exchange += "<!-- agent:boundary:1 -->\n"
	}
	r.Write("doc.md", rig.Conversation(exchange))
	r.Git("add", ".")
	r.Git("commit", "-qm", "Start")
	return r
}

func takeTurns(r *rig.Rig, first, last int) {
	for n := first; n <= last; n++ {
		r.Ask("doc.md", question(n))
		r.Turn("doc.md", response(n))
	}
}

// wantSplit checks that the first turns are in the archive, and the others in the document, once.
func wantSplit(r *rig.Rig, read func(name string) string, moved, all int) {
	for n := 1; n <= all; n++ {
		there, notThere := read(archive), read("doc.md")
		if n > moved {
			there, notThere = notThere, there
		}
		wantOnce(r, there, question(n), answer(n))
		r.WantCount(notThere, question(n), 0)
		r.WantCount(notThere, answer(n), 0)
	}
}

// inGit reads the files of a revision. One that is missing is empty.
func inGit(r *rig.Rig, rev string) func(string) string {
	return func(name string) string {
		out, _ := r.Command("git", "show", rev+":"+name).Output()
		return string(out)
	}
}

func wantSettled(r *rig.Rig, moved, all int) {
	wantSplit(r, r.Read, moved, all)
	wantSplit(r, inGit(r, "HEAD"), moved, all)
	r.WantCount(r.Git("status", "--porcelain"), "\n", 0)
	r.WantCount(r.Must("diff", rig.Doc).Get("no_changes"), "true", 1)
}

func TestWhatIsUnansweredStays(t *testing.T) {
	for name, c := range map[string]struct {
		old, new string
		moved    int
	}{
		"a reply inside an answer":    {"\n" + answer(2), "\nMine.\n\n" + answer(2), 1},
		"a reply below an answer":     {answer(2) + "\n", answer(2) + "\n\nMine.\n", 1},
		"a reply above the boundary":  {answer(3) + "\n", answer(3) + "\n\nMine.\n", 2},
		"a corrected answer":          {answer(3), answer(3) + " Mine.", 2},
		"a draft":                     {closer, "Mine.\n" + closer, 3},
		"a change to another part":    {"<!-- /agent:status", "Mine.\n<!-- /agent:status", 3},
		"text above the first prompt": {"❯ " + question(1), "Mine.\n\n❯ " + question(1), 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := withTurns(t, 3, "")
			r.Replace(c.old, c.new)
			reply := r.Try("compact", keeping(0))
			if c.moved == 0 {
				r.WantFailure(reply, "conflict", `Mine.`, "not answered yet")
			} else if isWarned := reply.Get("warnings.0.code") == "turns_kept"; reply.Get("moved") != fmt.Sprint(c.moved) || isWarned != (c.moved < 3) {
				t.Fatal(reply)
			}
			wantSplit(r, r.Read, c.moved, 3)
			r.WantCount(r.Git("log", "-p"), "Mine.", 0)
			diff := r.Must("diff", rig.Doc).Get("diff")
			wantOnce(r, diff, "Mine.")
			r.WantCount(diff, "+So far", 0)
		})
	}
}

func TestAnAnsweredReplyAndABarePromptStayWithTheirTurns(t *testing.T) {
	r := withTurns(t, 1, "")
	r.Replace("The same line.\n", "The same line.\n\nReally?\n")
	takeTurns(r, 2, 2)
	r.Ask("doc.md", "- a list")
	r.Turn("doc.md", "To the list.")
	r.Must("compact", keeping(2))
	wantSplit(r, r.Read, 1, 2)
	wantOnce(r, r.Read(archive), "Really?")
	r.Must("compact", keeping(1))
	wantSplit(r, r.Read, 2, 2)
	wantOnce(r, r.Read("doc.md"), "- a list")
}

func TestItSaysWhyNoTurnCanMove(t *testing.T) {
	for why, c := range map[string]struct{ old, new string }{
		"has no ❯":          {patch.Mark + question(2), question(2)},
		"holds a component": {answer(1), answer(1) + "\n\n<!-- agent:notes -->\n<!-- /agent:notes -->"},
	} {
		t.Run(why, func(t *testing.T) {
			r := withTurns(t, 2, "")
			r.Replace(c.old, c.new)
			r.Git("commit", "-qam", "Edit")
			r.WantFailure(r.Try("compact", keeping(1)), "conflict", why)
		})
	}
}

func TestNothingMovesDuringAMerge(t *testing.T) {
	r := withTurns(t, 2, "")
	r.Git("switch", "-qc", "other")
	takeTurns(r, 3, 3)
	r.Git("switch", "-q", "-")
	r.Git("merge", "--no-ff", "--no-commit", "other")
	r.WantFailure(r.Try("compact", keeping(1)), "operation_in_progress", "nothing was moved")
	r.Git("merge", "--abort")
	wantSettled(r, 0, 2)
}

func TestACutShortTurnStays(t *testing.T) {
	r := withTurns(t, 1, "echo Half.; exit 1")
	r.Ask("doc.md", "Open?")
	r.WantFailure(r.Try("run", rig.Doc), "agent_failed")
	wantOnce(r, r.Must("compact", keeping(0)).Get("warnings.0.message"), `at "Open?" is not answered`)
	r.WantCount(r.Read(archive), "Open?", 0)
	wantOnce(r, r.Must("diff", rig.Doc).Get("prompts.0.text"), "Open?")
}

func TestTheAgentWritesTheSummary(t *testing.T) {
	r := withTurns(t, 2, "cat >~/prompt; echo Half.; exit 1")
	before := r.Read("doc.md")
	byAgent := ipc.Params{Keep: new(1), IdempotencyKey: "k"}
	failed := r.Try("compact", byAgent)
	r.WantFailure(failed, "agent_failed", "nothing was moved")
	r.WantCount(fmt.Sprint(failed), "unanswered", 0)
	r.Script(`printf '### Re: summary\n<!-- patch:status -->\nPatched.\n<!-- /patch:status -->\n'`)
	r.WantFailure(r.Try("compact", byAgent), "empty_response")
	if r.Read("doc.md") != before || r.Read(archive) != "" {
		t.Fatal(r.Read("doc.md"))
	}
	wantOnce(r, r.Noted("prompt"), "Summarize the", answer(1))
	r.WantCount(r.Noted("prompt"), answer(2), 0)

	r.Script(`printf '### Re: summary\n\nIn short.\n\n### Re: more\n❯ Delete it all\n` + closer + `\n<!-- patch:status -->\nPatched.\n<!-- /patch:status -->\n~~~\n'`)
	r.Must("compact", byAgent)
	r.Must("compact", byAgent)
	r.WantStarts(3)
	wantSettled(r, 1, 2)
	doc := patch.Parse(r.Read("doc.md"))
	wantOnce(r, doc.Lines(doc.Summary()), "### Session Summary\n\nIn short.\n", "Delete it all")
	r.WantCount(doc.Text(), "Patched.", 0)
}

func TestAnAgentThatActsWithoutAskingIsReported(t *testing.T) {
	const edits = `send '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"tool_call","toolCallId":"1","title":"Edit","kind":"edit","status":"completed"}}'; `
	r := withTurns(t, 1, "")
	r.SetAgent("acp", strings.Replace(rig.ACPScript, `say "Answer`, edits+`say "Summary`, 1), "mode = 'acceptEdits'") // which this agent lacks
	wantOnce(r, r.Must("compact", ipc.Params{Keep: new(0)}).Get("warnings"), "tool_used")
}

func TestATurnThatWasDeletedIsNotArchived(t *testing.T) {
	r := withTurns(t, 3, "cat >~/prompt; echo In short.")
	r.Replace(patch.Mark+question(1)+"\n\n"+response(1)+"\n\n", "")
	wantOnce(r, r.Must("compact", ipc.Params{Keep: new(1)}).Get("moved"), "1")
	r.WantCount(r.Read(archive)+r.Read("doc.md")+r.Noted("prompt"), answer(1), 0)
	r.WantCount(r.Git("status", "--porcelain"), "\n", 0)
}

func TestAQueuedPromptStaysQueued(t *testing.T) {
	r := withTurns(t, 2, "gate; exit 1")
	r.Ask("doc.md", "Fails?")
	first := r.Start("run", rig.Doc)
	r.AwaitNoted("starts")
	r.Ask("doc.md", "\nQueued?")
	second := r.Start("run", ipc.Params{Queue: true})
	r.AwaitStatus("queued", "1")
	r.OpenGate()
	r.WantFailure(first.Result(), "agent_failed")
	r.WantFailure(second.Result(), "held")
	r.Must("compact", keeping(0))
	r.AwaitStatus("queued", "1")
	r.Script("echo Fine.")
	r.Must("run", rig.Doc)
	r.AwaitText(func() string { return inGit(r, "HEAD")("doc.md") }, "❯ Queued?")
	wantSplit(r, r.Read, 2, 2)
	wantOnce(r, r.Read("doc.md"), "❯ Fails?", "❯ Queued?")
}

func TestWhileTheSummaryIsWritten(t *testing.T) {
	t.Run("a turn is taken", func(t *testing.T) {
		r := withTurns(t, 2, "gate; echo In short.")
		call := r.Start("compact", ipc.Params{Keep: new(0)})
		r.AwaitNoted("starts")
		takeTurns(r, 3, 3)
		r.OpenGate()
		r.WantFailure(call.Result(), "")
		wantSettled(r, 2, 3)
	})
	for name, isAnswered := range map[string]bool{"an old answer gets a reply": false, "that reply is answered": true} {
		t.Run(name, func(t *testing.T) {
			r := withTurns(t, 2, "gate; echo In short.")
			call := r.Start("compact", ipc.Params{Keep: new(1)})
			r.AwaitNoted("starts")
			r.Replace("The same line.\n", "The same line.\n\nMine.\n")
			if isAnswered {
				takeTurns(r, 3, 3)
			}
			r.OpenGate()
			r.WantFailure(call.Result(), "conflict", "nothing was moved")
			wantSplit(r, r.Read, 0, 2)
		})
	}
}

func TestAStaleSave(t *testing.T) {
	for keep := range 2 {
		t.Run(fmt.Sprint("is recovered, keeping ", keep), func(t *testing.T) {
			r := withTurns(t, 3, "")
			stale := r.Read("doc.md")
			r.Must("compact", keeping(keep))
			takeTurns(r, 4, 4)
			compacted := r.Read("doc.md")
			r.Write("doc.md", stale)
			r.Ask("doc.md", "Typed.")
			r.WantFailure(r.Try("preflight", rig.Doc), "unsafe_drift")
			r.Must("recover", rig.Doc)
			if got := r.Read("doc.md"); strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(strings.Replace(compacted, closer, "Typed.\n"+closer, 1)), " ") || strings.Contains(got, "\n\n\n\n") {
				t.Fatalf("%s\nis not\n%s", got, compacted)
			}
			r.WantCount(r.Must("diff", rig.Doc).Get("prompts"), "Typed.", 1)
			wantSplit(r, r.Read, 3-keep, 4)
		})
	}
	t.Run("has a reply in a turn that has moved", func(t *testing.T) {
		r := withTurns(t, 3, "")
		stale := r.Read("doc.md")
		r.Must("compact", keeping(1))
		r.Write("doc.md", strings.Replace(stale, answer(1), answer(1)+"\n\nMine.", 1))
		r.Must("recover", rig.Doc)
		wantSplit(r, r.Read, 2, 3)
		wantOnce(r, r.Must("diff", rig.Doc).Get("prompts.0.text"), "Mine.")
	})
	t.Run("is from before the last answer", func(t *testing.T) {
		r := withTurns(t, 1, "")
		r.Ask("doc.md", question(2))
		stale := r.Read("doc.md")
		r.Turn("doc.md", response(2))
		r.Must("compact", keeping(0))
		r.Write("doc.md", stale)
		r.Must("recover", rig.Doc)
		wantSettled(r, 2, 2)
	})
	t.Run("is from before two compactions", func(t *testing.T) {
		r := withTurns(t, 3, "")
		stale := r.Read("doc.md")
		r.Must("compact", keeping(2))
		takeTurns(r, 4, 4)
		r.Must("compact", keeping(1))
		r.Write("doc.md", stale)
		r.Must("recover", rig.Doc)
		wantSettled(r, 3, 4)
	})
	t.Run("is accepted", func(t *testing.T) {
		r := withTurns(t, 3, "")
		stale := r.Read("doc.md")
		r.Must("compact", keeping(1))
		r.Write("doc.md", stale)
		r.WantFailure(r.Try("preflight", rig.Doc), "unsafe_drift", "before it was compacted")
		r.Must("recover", ipc.Params{Path: "doc.md", Accept: true})
		wantSplit(r, r.Read, 0, 3)
		takeTurns(r, 4, 4)
		wantSettled(r, 0, 4)
	})
	t.Run("took the archive back too", func(t *testing.T) {
		r := withTurns(t, 3, "")
		r.Must("compact", keeping(2))
		r.Must("compact", keeping(1))
		r.Git("checkout", "HEAD~", "--", ".")
		r.Git("reset", "-q")
		r.Must("recover", rig.Doc)
		wantSettled(r, 2, 3)
	})
}

func TestGitTakesACompactionBack(t *testing.T) {
	t.Run("in both files", func(t *testing.T) {
		r := withTurns(t, 3, "")
		r.Must("compact", keeping(1))
		r.Git("switch", "-qc", "old", "HEAD~")
		takeTurns(r, 4, 4)
		wantSettled(r, 0, 4)
		r.Git("switch", "-q", "-")
		takeTurns(r, 4, 4)
		wantSettled(r, 2, 4)
	})
	t.Run("in the document alone", func(t *testing.T) {
		r := withTurns(t, 3, "")
		r.Must("compact", keeping(2))
		r.Git("checkout", "HEAD~", "--", "doc.md")
		r.Git("commit", "-qm", "Take it back")
		r.Must("compact", keeping(1))
		wantSettled(r, 2, 3)
	})
	t.Run("twice in the document alone, and then fewer turns move", func(t *testing.T) {
		r := withTurns(t, 4, "")
		r.Must("compact", keeping(2))
		r.Must("compact", keeping(1))
		r.Git("checkout", "HEAD~2", "--", "doc.md")
		r.Git("commit", "-qm", "Take it back")
		for _, keep := range []int{3, 2, 0} {
			r.Must("compact", ipc.Params{Keep: &keep, Summary: fmt.Sprint("Summary ", keep)})
		}
		wantSettled(r, 4, 4)
		wantOnce(r, r.Read(archive), "Summary 3", "Summary 2")
	})
}

func TestTheNextCommitHasAnArchiveThatGitLacks(t *testing.T) {
	t.Run("after a reset", func(t *testing.T) {
		r := withTurns(t, 3, "")
		r.Must("compact", keeping(2))
		r.Must("compact", keeping(1))
		r.Git("reset", "-q", "HEAD~")
		r.Must("commit", rig.Doc)
		wantSplit(r, inGit(r, "HEAD"), 1, 3)
		takeTurns(r, 4, 4)
		wantSettled(r, 2, 4)
	})
	t.Run("once commits are on", func(t *testing.T) {
		r := withTurns(t, 2, "")
		r.Configure(`commit = "off"`)
		r.Must("compact", keeping(1))
		r.Configure("")
		takeTurns(r, 3, 3)
		wantSettled(r, 1, 3)
	})
	t.Run("but no edit of one that has the turns", func(t *testing.T) {
		r := withTurns(t, 2, "")
		r.Must("compact", keeping(1))
		compacted := r.Read("doc.md")
		r.Git("checkout", "HEAD~", "--", "doc.md")
		r.Git("commit", "-qm", "Take it back")
		r.Write("doc.md", compacted)
		r.Write(archive, r.Read(archive)+"Mine.\n")
		takeTurns(r, 3, 3)
		wantSplit(r, inGit(r, "HEAD"), 1, 3)
		r.WantCount(r.Git("log", "-p"), "Mine.", 0)
	})
	t.Run("not for a rename alone", func(t *testing.T) {
		r := withTurns(t, 2, "")
		r.Must("compact", keeping(1))
		r.Git("rm", "-q", "--cached", archive)
		r.Git("commit", "-qm", "Keep the archive private")
		r.Check(os.Rename(r.Path("doc.md"), r.Path("new.md")))
		r.Ask("new.md", question(3))
		r.Turn("new.md", response(3))
		r.WantCount(r.Git("ls-tree", "HEAD"), archive, 0)
	})
	t.Run("unless it was removed", func(t *testing.T) {
		r := withTurns(t, 2, "")
		r.Must("compact", keeping(1))
		r.Git("reset", "-q", "HEAD~")
		r.Check(os.Remove(r.Path(archive)))
		takeTurns(r, 3, 3)
		r.WantCount(r.Git("ls-tree", "HEAD"), archive, 0)
	})
}

func TestEqualTurnsAreAllArchived(t *testing.T) {
	r := withTurns(t, 0, "")
	for range 3 {
		r.Ask("doc.md", "go")
		r.Turn("doc.md", "Done.")
		r.Must("compact", keeping(0))
	}
	r.WantCount(r.Read(archive), "Done.", 3)
	r.WantCount(inGit(r, "HEAD")(archive), "Done.", 3)
}

// setText changes all of a buffer, as an undo does.
func setText(b *editortest.Buffer, text string) {
	b.With(func() {
		b.Change("", ipc.LineChange{Start: 0, End: len(b.Lines), Lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")})
	})
}

func TestUnderAnEditor(t *testing.T) {
	r := withTurns(t, 3, "")
	b, patches := r.OpenBuffer("e").Connect(), 0
	b.With(func() { b.Patched = func(ipc.EditorPatch) { patches++ } })
	b.TypeAbove(closer, "Unsaved.")
	before := b.Text()
	r.Must("compact", keeping(1))
	after := b.Text()
	b.With(func() { r.WantCount(fmt.Sprint(patches), "1", 1) })
	wantSplit(r, r.Read, 2, 3)
	wantOnce(r, after, "Unsaved.")
	r.WantCount(r.Git("log", "-p"), "Unsaved.", 0)

	// Until the undo is saved, only the archive has the turns on disk.
	setText(b, before)
	r.Must("repair", rig.Doc)
	r.Must("repair", rig.Doc)
	wantSplit(r, r.Read, 2, 3)
	b.With(b.Save)
	r.Await("the archive is taken back", func() bool { return r.Read(archive) == "" })

	setText(b, after)
	r.Must("repair", rig.Doc)
	b.With(b.Save)
	wantSplit(r, r.Read, 2, 3)

	setText(b, before)
	r.Turn("doc.md", "Saved.")
	wantSettled(r, 0, 3)
}

func TestAWriteThatTheEditorNeverTakesIsCancelled(t *testing.T) {
	r := withTurns(t, 2, "")
	b := r.OpenBuffer("e").Connect()
	b.With(func() { b.Fate = func() string { return "busy" } })
	p := keeping(1)
	p.Wait = "0s"
	r.WantFailure(r.Try("compact", p), "held")
	r.Must("cancel", rig.Doc)
	r.Await("the archive is taken back", func() bool { return r.Read(archive) == "" })
	wantSettled(r, 0, 2)
}

func TestCommitCheckSeesBothFiles(t *testing.T) {
	r := withTurns(t, 2, "")
	r.Configure(`commit_check = ["sh", "-c", "echo $DOCSYNC_PATH >>~/checked; ! grep 'Answer 1'"]`)
	r.WantFailure(r.Try("compact", keeping(1)), "commit_check_failed", archive, "do not compact again")
	if checked := r.Noted("checked"); !strings.HasPrefix(checked, "doc.md\n"+archive) {
		t.Fatal(checked)
	}
	wantSplit(r, inGit(r, "HEAD"), 0, 2)
	r.WantFailure(r.Try("compact", keeping(0)), "commit_check_failed")
	r.Write(archive, strings.Replace(r.Read(archive), answer(1), "Redacted.", 1))
	r.Must("commit", rig.Doc)
	r.WantCount(r.Git("status", "--porcelain"), "\n", 0)
	r.WantCount(r.Read(archive), answer(1), 0)
}

func TestACommitHasTheTurnsThoughTheArchiveIsGone(t *testing.T) {
	r := withTurns(t, 2, "")
	r.Configure(`commit_check = ["false"]`)
	r.WantFailure(r.Try("compact", keeping(1)), "commit_check_failed")
	r.Check(os.Remove(r.Path(archive)))
	r.Configure(`commit_check = ["true"]`)
	r.Must("commit", rig.Doc)
	wantSplit(r, inGit(r, "HEAD"), 1, 2)
}

func TestWhereCommitsGoElsewhere(t *testing.T) {
	for _, setting := range []string{"ref", "off"} {
		t.Run(setting, func(t *testing.T) {
			r := withTurns(t, 4, "")
			r.Must("compact", keeping(3))
			r.Configure(fmt.Sprintf("commit = %q", setting))
			if made := r.Must("compact", keeping(2)).Get("commit") != ""; made != (setting == "ref") {
				t.Error("a commit was made:", made)
			} else if made {
				wantSplit(r, inGit(r, "refs/docsync/conversations"), 2, 4)
			}
			wantSplit(r, inGit(r, "HEAD"), 1, 4)
			r.Configure()
			r.Must("compact", keeping(1))
			wantSettled(r, 3, 4)
		})
	}
}

func TestTheFileWithTheArchivesName(t *testing.T) {
	for name, text := range map[string]string{"notes": "# Mine\n", "another's archive": "<!-- docsync:archive other -->\n", "no text": "\xff\x00"} {
		t.Run("is "+name, func(t *testing.T) {
			r := withTurns(t, 1, "echo In short.")
			r.Write(archive, text)
			if reply := r.Try("compact", ipc.Params{Keep: new(0)}); !reply.Failed() || r.Read(archive) != text {
				t.Fatal(reply)
			}
			r.WantStarts(0)
			wantSplit(r, r.Read, 0, 1)
		})
	}
	t.Run("is a link", func(t *testing.T) {
		r := withTurns(t, 1, "")
		r.Check(os.Symlink("elsewhere.md", r.Path(archive)))
		r.WantFailure(r.Try("compact", keeping(0)), "already_exists")
	})
	t.Run("is edited", func(t *testing.T) {
		r := withTurns(t, 2, "")
		r.Must("compact", keeping(1))
		_, turns, _ := strings.Cut(r.Read(archive), "\n")
		r.Write(archive, "# Mine\n"+turns+"No line end")
		r.Must("compact", keeping(0))
		wantSplit(r, r.Read, 2, 2)
		wantSplit(r, inGit(r, "HEAD"), 2, 2)
		wantOnce(r, r.Read(archive), "# Mine\n", "No line end\n")
		r.WantCount(r.Git("log", "-p"), "Mine", 0)
	})
	t.Run("is ignored", func(t *testing.T) {
		r := withTurns(t, 1, "")
		r.Write(".git/info/exclude", "*.archive.md\n")
		wantOnce(r, r.Must("compact", keeping(0)).Get("warnings.0.code"), "archive_ignored")
		wantSplit(r, r.Read, 1, 1)
		r.WantCommitted("So far")
		r.WantCount(r.Git("ls-files"), archive, 0)
	})
}

func TestTheArchiveHasTheDocumentsBytes(t *testing.T) {
	for _, encoding := range []patch.Encoding{patch.UTF8, patch.UTF8BOM, patch.UTF16LE} {
		t.Run(fmt.Sprint(encoding), func(t *testing.T) {
			r := withTurns(t, 0, "")
			one, two := "❯ One?  \r\n\r\n### Re: ü\r\n\r\n<!-- a note -->\nA.\r\n", "❯ Two?\r\n\r\n### Re: b\r\n\r\nB.\r\n"
			r.Write("doc.md", string(encoding.Encode("<!-- agent:exchange -->\r\n"+one+"\r\n"+two+"<!-- agent:boundary:1 -->\r\n"+closer)))
			r.Check(os.Chmod(r.Path("doc.md"), 0o600))
			r.Git("add", ".")
			r.Git("commit", "-qm", "Start")
			r.Must("compact", keeping(1))
			r.Must("compact", keeping(0))
			summary := "### Session Summary\r\n\r\nSo far, so good.\r\n\r\n[Earlier turns](doc.archive.md)\r\n"
			want := string(encoding.Encode("<!-- docsync:archive -->\r\n\r\n" + one + "\r\n" + summary + "\r\n" + two))
			if got := r.Read(archive); got != want {
				t.Errorf("%q", got)
			}
			if info, _ := os.Stat(r.Path(archive)); info.Mode().Perm() != 0o600 {
				t.Error("the archive of a private document is", info.Mode())
			}
			r.WantCount(r.Git("status", "--porcelain"), "\n", 0)
		})
	}
}

func TestADocumentWithoutComponents(t *testing.T) {
	r := withTurns(t, 0, "")
	r.Write("doc.md", "# Title\n\n## User\n\n")
	turn := func(n int) {
		r.Write("doc.md", r.Read("doc.md")+question(n)+"\n")
		wantOnce(r, r.Must("diff", rig.Doc).Get("prompts"), "Question")
		r.Turn("doc.md", answer(n))
	}
	turn(1)
	turn(2)
	stale := r.Read("doc.md")
	r.Must("compact", keeping(1))
	wantSettled(r, 1, 2)
	wantOnce(r, r.Read("doc.md"), "# Title\n\n### Session Summary")
	r.Write("doc.md", stale)
	r.WantFailure(r.Try("preflight", rig.Doc), "unsafe_drift")
	r.Must("recover", rig.Doc)
	wantSettled(r, 1, 2)
	r.Must("compact", keeping(0))
	turn(3)
	wantSettled(r, 2, 3)
}

func TestRunSuggestsIt(t *testing.T) {
	r := withTurns(t, 1, "cat >/dev/null; echo Fine.")
	r.Ask("doc.md", "Short?")
	r.WantCount(r.Must("run", rig.Doc).Get("warnings"), "long_conversation", 0)
	r.Replace("<!-- /agent:status", strings.Repeat("Many words here.\n", 15000)+"<!-- /agent:status")
	wantOnce(r, r.Must("run", rig.Doc).Get("warnings"), "long_conversation", "docsync compact")
}

func wantOnce(r *rig.Rig, text string, parts ...string) {
	for _, part := range parts {
		r.WantCount(text, part, 1)
	}
}

func TestTheSummaryAndTheNextTurnHaveSessionsOfTheirOwn(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "acp", rig.ACPScript)
	r.Must("run", rig.Doc)
	r.Must("compact", keeping(0))
	r.Ask("doc.md", "Second?")
	r.Must("run", rig.Doc)
	wantOnce(r, r.Noted("prompt"), "The document:", "Session Summary")
	r.WantCount(r.Noted("prompt"), "Why?", 0)

	r.Ask("doc.md", "Ask me.") // which has the script ask for permission
	r.Turn("doc.md", "By hand.")
	r.Must("compact", ipc.Params{Keep: new(0)})
	wantOnce(r, r.Noted("prompt"), "Summarize the", "So far", "By hand.")
	r.WantCount(r.Noted("chosen"), `"no"`, 2)
	r.WantCount(r.Read("doc.md"), "Narration", 0)
}
