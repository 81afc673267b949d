package main

import (
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"docsync/internal/process"
	"docsync/ipc"
)

func reportList(conversations []ipc.Conversation) {
	if len(conversations) == 0 {
		say("there are no conversations; `docsync new FILE` makes one")
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for _, c := range conversations {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", c.Attention, age(c.Updated, time.Now()), process.OneLine(process.Printable(c.Path)), process.Printable(c.Title))
	}
}

// age words a time as briefly as its distance allows.
func age(then, now time.Time) string {
	const day = 24 * time.Hour
	switch since := now.Sub(then); {
	case since.Abs() < time.Minute:
		return "just now"
	case since < 0 || since >= 30*day:
		return then.Local().Format(time.DateOnly)
	case since < time.Hour:
		return fmt.Sprintf("%d min ago", since/time.Minute)
	case since < 2*day:
		return fmt.Sprintf("%d h ago", since/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", since/day)
	}
}
