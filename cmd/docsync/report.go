package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"docsync/internal/process"
	"docsync/internal/words"
	"docsync/ipc"
)

// report prints a method's result.
func report(result any) error {
	if log, ok := result.(*ipc.LogResult); ok {
		reportLog(log.Events)
		return nil
	}
	if resolution, ok := result.(*ipc.ResolveResult); ok {
		return reportResolution(resolution)
	}
	check, checked := result.(*ipc.CheckResult)
	for i := 0; checked && asJSON && i < len(check.Problems); i++ {
		check.Problems[i].Hint = hint(&check.Problems[i])
	}
	if _ = output(result, func() { reportText(result) }); checked && !check.OK {
		return exit(refused)
	}
	return nil
}

func reportText(result any) {
	switch r := result.(type) {
	case *ipc.NewResult:
		if r.Adopted {
			say("%s is a conversation; type at its end", r.Path)
		} else {
			say("made %s", r.Path)
		}
		if r.Turn != nil {
			reportText(&r.TurnResult)
		}
	case *ipc.PreflightResult:
		if r.Turn != nil {
			say("turn %s", *r.Turn)
		}
		reportText(&r.Change)
		reportMentions(r.Mentions)
	case *ipc.Change:
		if warn(r.Warnings); r.NoChanges {
			say("nothing is new")
		}
		printText(r.Diff)
	case *ipc.TurnResult:
		if warn(r.Warnings); r.NoChanges {
			say("nothing is new")
		} else {
			reportCommit(r.Commit, r.DriftBytes, withoutCommit(r.Uncommitted))
		}
		reportChanged(r)
		if usage := words.Usage(r.Usage); usage != "" {
			fmt.Fprintln(os.Stderr, "·", process.OneLine(usage))
		}
	case *ipc.CommitResult:
		warn(r.Warnings)
		reportRepairs(r.Repaired)
		if len(r.Stage) > 0 {
			reportCommit(nil, r.DriftBytes, "staged")
		} else {
			reportCommit(r.Commit, r.DriftBytes, "nothing to commit")
		}
	case *ipc.CompactResult:
		reportCompaction(r)
	case *ipc.ForkResult:
		say("made %s, with %s", r.Path, countTurns(r.Turns))
	case *ipc.RepairResult:
		if reportRepairs(r.Repaired); len(r.Repaired) == 0 {
			say("nothing to repair")
		}
	case *ipc.Outcome:
		say("%s", r.Message)
	case *ipc.AgentsResult:
		reportAgents(r)
	case *ipc.ChangesResult:
		reportChanges(r)
	case *ipc.UndoResult:
		reportUndo(r)
	case *ipc.ShowResult:
		reportRecord(r)
	case *ipc.ReadResult:
		printText(r.Text)
	case *ipc.ListResult:
		reportList(r.Conversations)
	case *ipc.StatusResult:
		warn(r.Warnings)
		reportStatus(r.Documents)
	case *ipc.CheckResult:
		if reportProblems(r.Problems); r.OK {
			say("ok")
		}
	case *ipc.RecoverResult:
		if r.Message != "" {
			say("%s", r.Message)
		} else if len(r.Waiting)+len(r.Unknown) == 0 {
			say("nothing waits")
		} else if reportProblems(r.Unknown); len(r.Waiting) > 0 {
			reportStatus(r.Waiting)
		}
	case *ipc.ForgetResult:
		say("forgotten; commits that still hold its text: %d", len(r.Commits))
		for _, c := range r.Commits {
			say("%s", c.Commit)
		}
	}
}

// printText prints a document's text exactly, except to a terminal, which must not obey it.
func printText(text string) {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		text = process.Printable(text)
	}
	fmt.Print(text)
}

func reportCommit(commit *string, drift int, otherwise string) {
	if commit != nil {
		otherwise = fmt.Sprintf("committed %.12s", *commit)
	}
	if drift > 0 {
		otherwise += "; your other changes are left for the next turn"
	}
	say("%s", otherwise)
}

func withoutCommit(why *ipc.Warning) string {
	if why == nil {
		return "answered, with no commit"
	}
	return "answered, with no commit: " + why.Message
}

func reportRepairs(lines []ipc.Line) {
	for _, line := range lines {
		say("duplicate at line %d: %s", line.Line, line.Text)
	}
}

func reportProblems(problems []ipc.Error) {
	for _, p := range problems {
		say("%s (%s)\n  %s", p.Message, p.Code, hint(&p))
	}
}

func reportStatus(documents []ipc.Status) {
	others := 0
	for _, d := range documents {
		worthShowing := d.Conversation || d.Waiting != nil || d.Kept != nil
		if !worthShowing && len(documents) > 1 {
			others++
			continue
		}
		work := *cmp.Or(d.Work, &ipc.Work{})
		line := fmt.Sprintf("%-10s %s", cmp.Or(d.Attention, d.State), d.Path)
		for _, detail := range []struct {
			shown bool
			text  string
		}{
			{d.Attention != "" && d.State == "written", "not yet committed"},
			{d.Missing, "missing"}, {d.Editor, "in an editor"}, {d.DriftBytes > 0, "edited since its last turn"},
			{d.Agent != "", d.Agent + " is answering"}, {d.Activity != "", d.Activity}, {work.Summary != "", work.Summary},
			{d.Queued > 0, words.Queue(d.Queued, d.QueuePaused)},
		} {
			if detail.shown {
				line += ", " + detail.text
			}
		}
		say("%s", line)
		for _, step := range words.Plan(work.Plan) {
			say("  %s", step)
		}
		if work.Notice != "" {
			say("  %s", work.Notice)
		}
		if subject = d.Path; d.Waiting != nil {
			say("  %s\n  %s", d.Waiting.Message, hint(d.Waiting))
		}
		if d.Failure != nil {
			cause, _, _ := strings.Cut(d.Failure.Message, "\n")
			say("  the last turn failed: %s\n  %s", cause, hint(d.Failure))
		}
		if d.Kept != nil {
			say("  %s\n  %s", d.Kept.Message, hint(d.Kept))
		}
		if d.Permission != nil {
			say("%s", describePermission(d.Permission, d.Path))
		}
		for _, delivery := range d.Deliveries {
			if say("  not yet delivered to %s: turn %s", delivery.Target, delivery.Turn); delivery.Error != nil {
				say("    %s\n    %s", delivery.Error.Message, hint(delivery.Error))
			}
		}
	}
	if others > 0 {
		say("%d other Markdown files are not conversations", others)
	} else if len(documents) == 0 {
		say("there are no documents; `docsync new FILE` makes one")
	}
}

func reportLog(events []json.RawMessage) {
	for _, event := range events {
		_ = output(event, func() {
			var fields map[string]any
			_ = json.Unmarshal(event, &fields)
			line := fmt.Sprint(fields["time"], " ", fields["event"], " ", fields["path"])
			for _, name := range []string{"time", "event", "path"} {
				delete(fields, name)
			}
			if rest, _ := json.Marshal(fields); len(fields) > 0 {
				line += " " + string(rest)
			}
			say("%s", line)
		})
	}
}
