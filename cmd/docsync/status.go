package main

import (
	"cmp"
	"fmt"
	"strings"

	"docsync/internal/words"
	"docsync/ipc"
)

func reportStatus(documents []ipc.Status) {
	others := 0
	for _, d := range documents {
		worthShowing := d.Conversation || d.Waiting != nil || d.Kept != nil
		if worthShowing || len(documents) == 1 {
			reportDocument(d)
		} else {
			others++
		}
	}
	if others > 0 {
		say("%d other Markdown files are not conversations", others)
	} else if len(documents) == 0 {
		say("there are no documents; `docsync new FILE` makes one")
	}
}

// reportDocument prints a document's line, and below it what its agent does and what it waits for.
func reportDocument(d ipc.Status) {
	subject = d.Path // the hints name it
	work := *cmp.Or(d.Work, &ipc.Work{})
	say("%s", statusLine(d, work))
	for _, step := range words.Plan(work.Plan) {
		say("  %s", step)
	}
	if work.Notice != "" {
		say("  %s", work.Notice)
	}
	if d.Waiting != nil {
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
		say("  not yet delivered to %s: turn %s", delivery.Target, delivery.Turn)
		if delivery.Error != nil {
			say("    %s\n    %s", delivery.Error.Message, hint(delivery.Error))
		}
	}
}

func statusLine(d ipc.Status, work ipc.Work) string {
	line := fmt.Sprintf("%-10s %s", cmp.Or(d.Attention, d.State), d.Path)
	for _, detail := range []struct {
		shown bool
		text  string
	}{
		{d.Attention != "" && d.State == "written", "not yet committed"},
		{d.Missing, "missing"},
		{d.Editor, "in an editor"},
		{d.DriftBytes > 0, "edited since its last turn"},
		{d.Agent != "", d.Agent + " is answering"},
		{d.Activity != "", d.Activity},
		{work.Summary != "", work.Summary},
		{d.Queued > 0, words.Queue(d.Queued, d.QueuePaused)},
	} {
		if detail.shown {
			line += ", " + detail.text
		}
	}
	return line
}
