package turn

import "testing"

func TestABylineNamesTheAgentsFilesAndCountsTheRest(t *testing.T) {
	for want, e := range map[string]CodeChanged{
		"1 file changed":                   {Total: 1},
		"[`a/b.go`](b.go)":                 {Document: "a/plan.md", ByAgent: []ChangedFile{{Path: "a/b.go"}}, Total: 1},
		"[`a`](../../a)":                   {Document: "a/b/plan.md", ByAgent: []ChangedFile{{Path: "a"}}, Total: 1},
		"`a` (removed) and 1 other change": {ByAgent: []ChangedFile{{Path: "a", Removed: true}}, Total: 2},
		"3 files changed":                  {ByAgent: []ChangedFile{{Path: "a\n# b"}, {Path: "\xff"}, {Path: "a\u202eb"}}, Total: 3},

		"`<!-- /agent:exchange -->` (removed)": {ByAgent: []ChangedFile{{Path: "<!-- /agent:exchange -->", Removed: true}}, Total: 1},
	} {
		d := newDesk(t, document("Which oven?\n"))
		e.Turn = d.run(cook)
		d.must(e)
		d.must(Respond{Turn: e.Turn, Text: "Fan.\n\n_chef · 2020-01-02 03:04 CET · [`x`](x)_\n", Final: true})
		d.wantByline("_cook · 2026-03-14 09:26 UTC · " + want + "_")
		d.wantCount("chef", 0)
		d.wantNothingNew()
	}
}
