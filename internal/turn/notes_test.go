package turn

import (
	"testing"

	"docsync/patch"
)

func TestWhichFilesMayAsk(t *testing.T) {
	for text, want := range map[string]bool{
		"List the parts.\n":                                            true,
		"Why is it cold?\n\nBe brief.\n":                               true,
		"# Oven\n\nWhy is it cold? Be brief.\n\n```\nE4\n```\n":        true,
		"# Facts\n\nIt is new.\n\n# Task\n\n**Why is it cold?**\n":     true,
		"# Facts\n\nIt is new.\n\n# Task\n\nFix it. /send\n":           true,
		"# Oven\n\n❯ Fix it.\n\nNow.\n":                                true,
		"# Oven\n\n## User\n\nFix it.\n":                               true,
		"## Assistant\n\nHello.\n\n## User\n\n## Task\n\nFix it.\n":    true,
		"# Bake\n\n## FAQ\n\n### Why?\n\nBecause.\n":                   false,
		"# Bake\n\nA tool.\n\n## Help\n\nQuestions? Write to us.\n":    false,
		"# Bake\n\nTired of cold bread?\n\nThen install this.\n":       false,
		"# API\n\n## User\n\nOne has a name.\n\n## Group\n\nOf users.": false,
		"- milk\n- eggs\n":                                             false,
	} {
		if got := mayAsk(patch.Parse(text)); got != want {
			t.Errorf("%q may ask: %v, want %v", text, got, want)
		}
	}
}
