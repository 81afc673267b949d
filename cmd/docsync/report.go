package main

import (
	"encoding/json"
	"fmt"
	"os"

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
	if check, ok := result.(*ipc.CheckResult); ok {
		return reportCheck(check)
	}
	return output(result, func() { reportText(result) })
}

// reportCheck fails if there is a problem.
func reportCheck(r *ipc.CheckResult) error {
	if asJSON {
		for i := range r.Problems {
			r.Problems[i].Hint = hint(&r.Problems[i])
		}
		printJSON(r)
	} else if r.OK {
		say("ok")
	} else {
		reportProblems(r.Problems)
	}
	if !r.OK {
		return exit(refused)
	}
	return nil
}

func reportRecovery(r *ipc.RecoverResult) {
	switch {
	case r.Message != "":
		say("%s", r.Message)
	case len(r.Waiting)+len(r.Unknown) == 0:
		say("nothing waits")
	default:
		reportProblems(r.Unknown)
		if len(r.Waiting) > 0 {
			reportStatus(r.Waiting)
		}
	}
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
		warn(r.Warnings)
		if r.NoChanges {
			say("nothing is new")
		}
		printText(r.Diff)
	case *ipc.TurnResult:
		warn(r.Warnings)
		if r.NoChanges {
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
		reportRepairs(r.Repaired)
		if len(r.Repaired) == 0 {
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
	case *ipc.RecoverResult:
		reportRecovery(r)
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

func reportLog(events []json.RawMessage) {
	for _, event := range events {
		_ = output(event, func() {
			var fields map[string]any
			_ = json.Unmarshal(event, &fields)
			line := fmt.Sprint(fields["time"], " ", fields["event"], " ", fields["path"])
			for _, name := range []string{"time", "event", "path"} {
				delete(fields, name)
			}
			if len(fields) > 0 {
				rest, _ := json.Marshal(fields)
				line += " " + string(rest)
			}
			say("%s", line)
		})
	}
}
