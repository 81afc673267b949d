package turn

import (
	"cmp"
	"slices"
	"strings"

	"docsync/patch"
)

// Patch queues patches for the live text, the draft and the snapshot alike.
// They land together or not at all; [Done] with the key says which.
type Patch struct {
	Key     string
	Patches []patch.Patch
}

// trialID stands for the boundary id in a plan that is made only to see whether it can be.
const trialID = "00000000"

func (e Patch) apply(s *step) verdict {
	if v := s.prepareToQueueJob(); v.stops() {
		return v
	}
	job := Job{Key: e.Key, Kind: jobPatch, Patches: e.Patches}
	if s.Live.isSound() {
		// A plan that fails as a whole holds the write later, and says why then.
		plan, err := patch.PlanPatches(s.Live.Doc, s.Live.Doc, e.Patches, trialID)
		if err == nil && len(plan.Rejected) > 0 {
			return refuse(plan.Rejected[0].Err)
		}
		job.Seen = s.Live.Doc
	}
	return s.queueJob(job)
}

// runPatch writes a patch job. One that was applied before, and that an editor
// then discarded, is in the snapshot already and goes only into the live text.
func (s *step) runPatch(job Job) verdict {
	if v := s.awaitWritable(); v.stops() {
		return v
	}
	id, base := s.NewID(), s.Live.Doc
	if !job.Applied && s.editedWhileQueued(job) {
		base = job.Seen // Planned on the older text, a replacement is merged with the person's edit.
	}
	plan, err := s.planPatchJob(base, job, id)
	if err != nil {
		return hold(err)
	}
	if len(plan.Rejected) > 0 {
		return s.failJob(job, plan.Rejected[0].Err)
	}
	next := s.Ledger
	if !job.Applied {
		patches := creatingOnlyWhatLacks(s.Live.Doc, job.Patches)
		next.Version = s.Version.patched(patches, id)
		next.Draft = s.Draft.patched(patches, id)
		next.Dirty, next.Session = true, Session{}
	}
	entry := Entry{"patched", map[string]any{"key": job.Key}}
	return s.write(plan.LiveEdits, plan.Live, Pending{Next: next, Job: job.Key, Log: []Entry{entry}})
}

// planPatchJob plans a job on base. During a turn, the agent may have written a replacement for the
// text that it was shown, so the person's changes since then are kept where they do not overlap it.
func (s *step) planPatchJob(base *patch.Document, job Job, id string) (patch.Plan, error) {
	if s.Turn.Active() && !s.Draft.IsZero() && allReplace(s.Draft.Doc(), job.Patches) {
		plan, err := patch.PlanPatches(s.Draft.Doc(), s.Live.Doc, job.Patches, id)
		if err == nil && len(plan.Rejected) == 0 {
			return plan, nil
		}
	}
	return patch.PlanPatches(base, s.Live.Doc, job.Patches, id)
}

// allReplace reports whether each patch replaces a component that a text has.
func allReplace(doc *patch.Document, patches []patch.Patch) bool {
	for _, p := range patches {
		c, err := doc.Component(p.Component)
		if err != nil || c.Name == "exchange" || cmp.Or(p.Mode, c.Mode()) != "replace" {
			return false
		}
	}
	return true
}

// creatingOnlyWhatLacks returns patches that make no component which the live text has. One that
// the person has added is not in the snapshot, which would get a second one at another place.
func creatingOnlyWhatLacks(live *patch.Document, patches []patch.Patch) []patch.Patch {
	patches = slices.Clone(patches)
	for n, p := range patches {
		if _, found := bodyOf(live, p.Component); found {
			patches[n].Create = false
		}
	}
	return patches
}

// editedWhileQueued reports whether the person, and not another write, has
// changed one of a job's components since the job was asked for.
func (s *step) editedWhileQueued(job Job) bool {
	if job.Seen == nil {
		return false
	}
	content := func(doc *patch.Document, name string) string {
		body, _ := bodyOf(doc, name) // A component that is missing counts as empty.
		return doc.Lines(body)
	}
	written := s.seen().Doc()
	return slices.ContainsFunc(job.Patches, func(p patch.Patch) bool {
		now := content(s.Live.Doc, p.Component)
		return now != content(job.Seen, p.Component) && now != content(written, p.Component)
	})
}

// patched applies patches to a version. Components that it lacks are drift, and stay so.
func (v Version) patched(patches []patch.Patch, id string) Version {
	if v.IsZero() {
		return v
	}
	plan, err := patch.PlanPatches(v.Doc(), v.Doc(), patches, id)
	if err != nil {
		return v // The patches are then drift too.
	}
	for _, p := range patches {
		if name := strings.ToLower(p.Component); name != "exchange" && !slices.Contains(v.Patched, name) {
			v.Patched = append(slices.Clip(v.Patched), name)
		}
	}
	return v.edited(plan.DraftEdits, plan.Draft)
}
