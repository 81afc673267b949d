package repair_test

import (
	"fmt"

	"docsync/patch"
	"docsync/repair"
)

// The copy beside the answered prompt goes. "go" stays twice, since neither was there before.
func Example() {
	seen := patch.Parse("<!-- agent:exchange -->\n❯ Why?\n<!-- /agent:exchange -->\n")
	live := patch.Parse("<!-- agent:exchange -->\n❯ Why?\nWhy?\ngo\ngo\n<!-- /agent:exchange -->\n")
	fmt.Print(repair.Repair(live, repair.Evidence{Snapshot: seen, Known: seen}).Document().Text())
	// Output:
	// <!-- agent:exchange -->
	// ❯ Why?
	// go
	// go
	// <!-- /agent:exchange -->
}
