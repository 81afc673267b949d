package snapshot_test

import (
	"fmt"

	"docsync/patch"
	"docsync/repair"
	"docsync/snapshot"
)

// What was typed since the committed version is what the next turn is about.
func Example() {
	head := patch.Parse("## User\nWhy?\n## Assistant\nBecause.\n## User\n")
	live := patch.Parse(head.Text() + "And how?\n")

	seen := snapshot.FirstContact(live, head)
	repaired := repair.Repair(live, repair.Evidence{Snapshot: seen.Document(), Known: head})
	for _, prompt := range seen.Baseline(repaired, nil).Prompts {
		fmt.Printf("line %d: %s\n", prompt.Line, prompt.Text)
	}
	fmt.Println("drift:", seen.Drift(live), "bytes")
	// Output:
	// line 6: And how?
	// drift: 9 bytes
}
