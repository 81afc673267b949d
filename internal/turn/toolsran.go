package turn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"docsync/ipc"
	"docsync/patch"
)

// ToolsRan says what was seen of the document while a turn's agent worked. The lines that its tools
// wrote stay where they are, and enter the snapshot as the agent's own, so that they ask nothing.
//
// It is given before the response's end, which must not wait for it. So it only stores its finding:
// the live text may be out of reach until an editor has taken the tool's change in.
type ToolsRan struct {
	Turn     string
	Evidence *Evidence
}

// toolText counts, for each [lineKey], the lines that tools have added, or removed if it is negative.
type toolText map[string]int

// The codes of its warnings.
const (
	codeToolWrote     = "tool_wrote"
	codeAuthorUnknown = "author_unknown"
)

func (e ToolsRan) apply(s *step) verdict {
	seen := s.seen()
	if e.Turn != s.Turn.ID || seen.IsZero() {
		return goOn
	}
	found := e.Evidence.attribute(seen)
	if _, ok := seen.withToolText(found.tools, e.Evidence.latest); !ok {
		found.tools, found.written, found.doubtful = nil, nil, slices.Concat(found.written, found.doubtful)
	}
	if len(found.tools) > 0 {
		s.ToolText = found.tools
	}
	found.doubtful = slices.DeleteFunc(found.doubtful, s.Queue.hasLine) // the person has asked for those to be sent
	warnings := found.warnings()
	s.Turn.Warnings = slices.Concat(s.Turn.Warnings, warnings)
	if len(warnings) > 0 {
		s.log("tools_changed_document", map[string]any{"turn": e.Turn, "written": found.written, "doubtful": found.doubtful})
	}
	return goOn
}

func (a authorship) warnings() (warnings []ipc.Warning) {
	warn := func(code string, lines []string, format string) {
		if len(lines) > 0 {
			warnings = append(warnings, ipc.Warning{Code: code, Message: fmt.Sprintf(format, quoteFew(lines))})
		}
	}
	warn(codeToolWrote, a.written, "the agent's tools wrote into the document: %s. That stays, and is not taken for your prompt")
	warn(codeAuthorUnknown, a.doubtful, "docsync cannot tell whether you or the agent wrote %s. That counts as yours: delete it if it is not")
	return warnings
}

// quoteFew shows the start of the first few lines, and counts the rest.
func quoteFew(lines []string) string {
	const most = 3
	var quoted []string
	for _, line := range lines[:min(most, len(lines))] {
		quoted = append(quoted, fmt.Sprintf("%.60q", line))
	}
	if len(lines) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(lines)-most)
	}
	return strings.Join(quoted, ", ")
}

// unshownToolWarnings returns those of a turn that failed, whose caller got only its error.
func (s State) unshownToolWarnings() []ipc.Warning {
	if s.Turn.Phase != Abandoned {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Turn.Warnings), func(w ipc.Warning) bool {
		return w.Code != codeToolWrote && w.Code != codeAuthorUnknown
	})
}

// takeInToolText moves what tools wrote into the snapshot and the draft, once the live text has it. No write may be in flight.
func (s *step) takeInToolText() {
	if len(s.ToolText) == 0 || s.Version.IsZero() {
		return
	}
	// A stream must end first. Its next batch would take a line among its own for one that the agent has withdrawn, and delete it.
	if s.Draft.hasAnswer() || s.unreadable() != nil {
		return
	}
	live, before := s.withoutDuplicates().Document(), s.Ledger
	s.Version, _ = s.Version.withToolText(s.ToolText, live)
	if !s.Draft.IsZero() {
		s.Draft, _ = s.Draft.withToolText(s.ToolText, live)
	}
	foundNothing := s.Version.Doc() == before.Version.Doc() && s.Draft.Doc() == before.Draft.Doc()
	// The lines may yet come back, as from a stash. If the turn has ended without them, an equal line is the person's.
	mayComeBack := foundNothing && s.Turn.Active()
	if mayComeBack || s.placeOf(live) != current {
		s.Ledger = before
		return
	}
	s.ToolText = nil
}

// withToolText returns the version with the live text's changes that are the tools'. If they
// cannot be parted from the rest, it returns the version as it is, and false.
func (v Version) withToolText(tools toolText, live *patch.Document) (Version, bool) {
	old := v.Doc()
	gained, removals := countKeys(Rewrite{old, live}.gained()), maps.Clone(tools)
	takes := func(line int) bool {
		// Of more equal lines than tools wrote, any may be the person's.
		key := lineKey(live, line)
		return 0 < gained[key] && gained[key] <= tools[key]
	}
	drops := func(line int, _ bool) bool {
		key := lineKey(old, line)
		if removals[key] >= 0 {
			return false
		}
		removals[key]++
		return true
	}
	edits, ok := graft(old, live, takes, drops)
	if !ok || len(edits) == 0 {
		return v, ok
	}
	return v.edited(edits, old.Apply(edits)), true
}
