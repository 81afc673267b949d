package patch_test

import (
	"fmt"

	"docsync/patch"
)

// The response goes below the last line that the agent saw, and above what was typed since.
func ExamplePlanWrite() {
	seen := patch.Parse("<!-- agent:exchange -->\nWhy?\n<!-- /agent:exchange -->\n")
	live := patch.Parse("<!-- agent:exchange -->\nWhy?\nAnd how?\n<!-- /agent:exchange -->\n")
	plan, _ := patch.PlanWrite(seen, live, patch.Write{Text: "Because.", Topic: "why", Prompts: []int{1}, ID: "4e8addae"})
	fmt.Print(plan.Live.Text())
	// Output:
	// <!-- agent:exchange -->
	// ❯ Why?
	//
	// ### Re: why
	//
	// Because.
	//
	// <!-- agent:boundary:4e8addae -->
	//
	// And how?
	// <!-- /agent:exchange -->
}
