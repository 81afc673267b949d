// Package turn holds every rule of a turn. It is pure: [Step] takes a
// document's state, a view of the world and an event, and returns the next
// state and what to do. The caller stores the one and carries out the other.
//
// Start with step.go and stage.go. Each event is in the file of its name, or in
// end.go; advance.go lands whatever waits, and place.go tells which version of
// the conversation a text is. text.go has the helpers that many rules share.
package turn

import (
	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

// Phase is where a turn stands.
type Phase string

// A document is Idle, Open, Captured or Written. A turn ends as Finished or Abandoned.
const (
	Idle      Phase = "idle"
	Open      Phase = "open"     // the baseline is taken
	Captured  Phase = "captured" // the response, or its start, is in the store
	Written   Phase = "written"  // it is in the file
	Finished  Phase = "finished"
	Abandoned Phase = "abandoned"
)

// State is all that is kept about a document. Its JSON, with [State.Texts], is
// the stored format. [State.Stage] names the combinations of its flags.
//
// Every step keeps these invariants, which [State.Check] verifies:
//
//  1. Without a snapshot nothing is active, owed, queued or in flight. With one, there is a Known text.
//  2. There is a Draft exactly while the turn is active and not Complete.
//  3. Only a Captured turn has progress, and it is never ahead of the response.
//     A Complete turn is Final.
//  4. An Open turn is not Final. A turn that is Cancelled or Abandoned has a Cut,
//     and an active turn with a Cut is Final.
//  5. A Written turn is the last of Owed. Owed turns make the ledger Dirty, and Auto needs one.
//  6. A write in flight has a result, and the job that it names is queued. The
//     ledger that it will bring keeps these invariants too.
//  7. The lines that a version names are lines of its text.
//  8. The [Queue] keeps its own.
type State struct {
	Ledger
	Turn    Turn    `json:"turn"` // the latest
	Jobs    []Job   `json:"jobs,omitempty"`
	Pending Pending `json:"pending,omitzero"`
	// Auto says that the written turns close out by themselves.
	Auto bool `json:"auto,omitempty"`
	// RenamedFrom is the path that the next commit removes.
	RenamedFrom string         `json:"renamed_from,omitempty"`
	Encoding    patch.Encoding `json:"encoding,omitempty"`
	// ToolText is what the latest turn's tools changed in the document, until the snapshot has it.
	ToolText toolText `json:"tool_text,omitempty"`
	Queue    Queue    `json:"queue,omitzero"`
	// Archiving is the last compaction, if there has been one.
	Archiving Archiving `json:"archiving,omitzero"`
}

// Ledger is the part of the state that a write changes, all at once, when it lands.
type Ledger struct {
	// Version is the snapshot, with what is known of its last turn.
	Version Version `json:"version"`
	// Before is the snapshot that the last turn started from.
	Before Version `json:"before,omitzero"`
	// Draft is the open turn's baseline plus what has landed. Its Answer is what a stream has shown.
	Draft Version `json:"draft,omitzero"`
	// Known is the live text at the last baseline, write or repair.
	Known *patch.Document `json:"-"`
	// Fresh says that the snapshot came from first contact and the live text is not yet repaired.
	Fresh bool `json:"fresh,omitempty"`

	// The next five fields are the progress of the captured response.
	ShownRevision int     `json:"landed,omitempty"`  // the revision of the response that is in the draft
	ShownBytes    int     `json:"through,omitempty"` // the length of that revision
	PatchesTried  int     `json:"offered,omitempty"` // how many of its patches were applied or spilled
	Spilled       []Spill `json:"spilled,omitempty"`
	Complete      bool    `json:"complete,omitempty"` // the draft has become the snapshot

	// Unsaved is the file's hash when a write last went to an editor, until the file holds that write.
	Unsaved string `json:"unsaved,omitempty"`

	// Wrote is the id of the last write.
	Wrote string `json:"wrote,omitempty"`

	// Session is the agent's own conversation, if it last answered this very snapshot, or was cancelled in a turn on it.
	Session Session `json:"session,omitzero"`

	Dirty   bool       `json:"dirty,omitempty"`   // a write or repair waits for closeout
	Owed    []Turn     `json:"owed,omitempty"`    // the written turns
	Repairs []ipc.Line `json:"repairs,omitempty"` // removed, and not yet shown to anyone
	// Repaired says that a repair has happened since the last closeout.
	Repaired bool `json:"repaired,omitempty"`
	// Compacted says that a compaction waits for closeout, which then comes by itself.
	Compacted bool `json:"compacted,omitempty"`
}

// Session names a conversation that an agent can resume.
type Session struct {
	Agent string `json:"agent"`
	ID    string `json:"id"`
	// The rest is the agent's business, and only stored here.
	OwnModel      string `json:"own_model,omitempty"`
	OwnMode       string `json:"own_mode,omitempty"`
	LacksDocument bool   `json:"lacks_document,omitempty"`
}

// Turn is one prompt and its response.
type Turn struct {
	ID      string   `json:"id"`
	Phase   Phase    `json:"phase"`
	Prompts []string `json:"prompts,omitempty"`
	Topic   string   `json:"topic,omitempty"`
	Branch  string   `json:"branch,omitempty"` // at the baseline
	// Continuations counts the times that the person has let the turn go on, as by an approval.
	Continuations int `json:"continuations,omitempty"`
	// Pane is where an interactive agent has been told to take the turn, which it keeps across daemons.
	Pane string `json:"pane,omitempty"`
	// Child says that the daemon's own child process answers, and so dies with it.
	Child   bool    `json:"child,omitempty"`
	Session Session `json:"session,omitzero"`
	// Author is zero unless docsync's own run answers.
	Author Author `json:"author,omitzero"`

	Response string        `json:"-"`
	Patches  []patch.Patch `json:"patches,omitempty"`  // given beside the text
	Revision int           `json:"revision,omitempty"` // goes up whenever there is more to write
	Final    bool          `json:"final,omitempty"`    // no more of the response will come
	Quiet    bool          `json:"quiet,omitempty"`    // on disk, write only when final
	NoCommit bool          `json:"no_commit,omitempty"`
	// Cut is why the response ends early.
	Cut *ipc.Error `json:"cut,omitempty"`
	// Cancelled says that the person ended it, so what has not been shown yet never is.
	Cancelled bool `json:"cancelled,omitempty"`
	// Interrupted says that it was cut short to make way for the next turn.
	Interrupted bool `json:"interrupted,omitempty"`
	// SentWith, in the record of a queue's entry, is the turn that took its prompt along.
	SentWith string `json:"sent_with,omitempty"`

	Commit    string         `json:"commit,omitempty"`
	Drift     int            `json:"drift,omitempty"`
	Conflicts []ipc.Conflict `json:"conflicts,omitempty"`
	Warnings  []ipc.Warning  `json:"warnings,omitempty"`
}

// Active reports whether the turn is still to be written.
func (t Turn) Active() bool { return t.Phase == Open || t.Phase == Captured }

// AwaitsChild reports whether the daemon's own agent has yet to finish the turn's response.
func (t Turn) AwaitsChild() bool { return t.Active() && t.Child && !t.Final }

// Spill is a patch that goes to the end of the response, since its component could not take it.
type Spill struct {
	Patch   patch.Patch `json:"patch"`
	Code    string      `json:"code"`
	Message string      `json:"message"`
}

// Job is a write, other than a response, that waits its turn.
type Job struct {
	Key     string        `json:"key"`
	Kind    string        `json:"kind"`
	Patches []patch.Patch `json:"patches,omitempty"`
	// Seen is the live text when the patches were asked for.
	Seen *patch.Document `json:"-"`
	// Target identifies the response that a retry is to take out.
	Target string `json:"target,omitempty"`
	// Compact is what a compaction was asked to do.
	Compact *Compact `json:"compact,omitempty"`
	// Applied says that the job is done but for the editor's save.
	Applied bool `json:"landed,omitempty"`

	// The rest is for typing that is put back. Seen is then the text that was around it.
	Pieces  []Piece `json:"pieces,omitempty"`
	Unasked bool    `json:"unasked,omitempty"`
	Editor  string  `json:"editor,omitempty"` // whose buffer it was last written to
}

const (
	jobPatch   = "patch"
	jobRestore = "restore"
	jobRetry   = "retry"
	jobTyping  = "typing"
)

// Pending is the intent to write, which is stored before the text is touched.
type Pending struct {
	ID   string          `json:"id"`
	From *patch.Document `json:"-"` // the live text that it was planned on; Next.Known is the result
	Next Ledger          `json:"next"`
	Job  string          `json:"job,omitempty"`
	Log  []Entry         `json:"log,omitempty"`
	// Editor and Last say which buffer it was sent to, and the patch that was last there.
	Editor string `json:"editor,omitempty"`
	Last   string `json:"last,omitempty"`
}

// IsZero reports whether no write is in flight.
func (p Pending) IsZero() bool { return p.ID == "" }

// Texts names the state's texts, which are stored apart from its JSON.
func (s *State) Texts() (map[string]**patch.Document, map[string]*snapshot.Snapshot) {
	docs := map[string]**patch.Document{"from": &s.Pending.From, "archiving": &s.Archiving.Text}
	snapshots := map[string]*snapshot.Snapshot{}
	for prefix, l := range map[string]*Ledger{"": &s.Ledger, "next.": &s.Pending.Next} {
		docs[prefix+"known"] = &l.Known
		for name, v := range map[string]*Version{"version": &l.Version, "before": &l.Before, "draft": &l.Draft} {
			snapshots[prefix+name], docs[prefix+name+".synced"] = &v.Snapshot, &v.Synced
		}
	}
	for i := range s.Jobs {
		docs["job."+s.Jobs[i].Key] = &s.Jobs[i].Seen
	}
	return docs, snapshots
}
