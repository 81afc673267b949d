//go:build unix

package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// A stored request's fingerprint is a hash of its parameters as JSON. If a field moved or lost its
// omitempty, each key that was used before an upgrade would be a conflict after it.
func TestReleasedParamsKeepTheirJSON(t *testing.T) {
	const want = `{"path":"x","idempotency_key":"x","wait":"x","title":"x","prompt":"x","worktree":"x","agent":"x","fresh":true,` +
		`"turn":"x","response":"x","patches":[{"component":"x","content":"x","mode":"x","create":true}],"stream":true,"offset":0,"final":true,"no_commit":true,` +
		`"component":"x","mode":"x","stage_only":true,"dry_run":true,"request":"x","option":"x","deny":true,` +
		`"accept":true,"force_disk":true,"outcome":"x","landed":true,"retry":true,"pane":"x","socket":"x","text":"x","run":true,` +
		`"default":"x","model":"x","adopt":true,"create":true,"paths":["x"],"contents":true,"all":true,"undo":true,` +
		`"queue":true,"now":true,"seq":0,"keep":0,"summary":"x","new":"x","at":0}`
	full := ipc.Params{
		Path: "x", IdempotencyKey: "x", Wait: "x", Title: "x", Prompt: "x", Worktree: "x", Agent: "x", Fresh: true,
		Turn: "x", Response: "x", Patches: []patch.Patch{{Component: "x", Content: "x", Mode: "x", Create: true}}, Stream: true, Offset: new(0), Final: true, NoCommit: true,
		Component: "x", Mode: "x", StageOnly: true, DryRun: true, Request: "x", Option: "x", Deny: true,
		Accept: true, ForceDisk: true, Outcome: "x", Landed: true, Retry: true, Pane: "x", Socket: "x", Text: "x", Run: true,
		Default: "x", Model: "x", Adopt: true, Create: true, Paths: []string{"x"}, Contents: true, All: true, Undo: true,
		Queue: true, Now: true, Seq: new(0), Keep: new(0), Summary: "x", New: "x", At: new(0),
	}
	for want, params := range map[string]ipc.Params{want: full, `{}`: {}, `{"patches":[{"component":"","content":""}]}`: {Patches: []patch.Patch{{}}}} {
		if got, err := json.Marshal(params); string(got) != want {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
}

// A keyedRequest is a command whose key is its name. It is given after a line is typed, if it has one.
type keyedRequest struct {
	key, typed, stdin, command string
	// conflicting is the command with other arguments.
	conflicting string
}

var keyedRequests = []keyedRequest{
	{key: "new", command: "new doc.md --title Plan --prompt first", conflicting: "new doc.md --title Plan --prompt other"},
	{key: "preflight", command: "preflight doc.md", conflicting: "preflight other.md"},
	{key: "respond", stdin: "One.", command: "respond doc.md", conflicting: "respond doc.md --stream"},
	{key: "patch", command: "patch doc.md status once --mode append", conflicting: "patch doc.md status once --mode prepend"},
	{key: "commit", command: "commit doc.md", conflicting: "commit doc.md --stage-only"},
	{key: "run", typed: "second", command: "run doc.md --agent a --fresh", conflicting: "run doc.md --agent a"},
	{key: "retry", command: "retry doc.md", conflicting: "run doc.md"},
	{key: "preflight-again", typed: "third", command: "preflight doc.md", conflicting: "cancel doc.md"},
	{key: "cancel", command: "cancel doc.md", conflicting: "cancel other.md"},
	{key: "repair", command: "repair doc.md", conflicting: "repair other.md"},
	{key: "recover", command: "recover doc.md --accept", conflicting: "recover doc.md"},
	{key: "new-with-agent", command: "new other.md --agent a --prompt Why?", conflicting: "new other.md --prompt Why?"},
	{key: "forget", command: "forget gone.md", conflicting: "forget doc.md"},
}

func withKey(command, key string) []string {
	return append(strings.Fields(command), "--idempotency-key", key)
}

func (s *scene) noteResult(name string, r reply) {
	data, err := json.Marshal(r.fields)
	s.check(err)
	s.notes[name] = string(data)
}

func (s *scene) wantReplay(name string, r reply) {
	s.t.Helper()
	s.want(name+": replayed", r.get("replayed"), "true")
	s.wantNoted(name, r)
}

// wantNoted checks that a reply says all that the noted one did.
func (s *scene) wantNoted(name string, r reply) {
	s.t.Helper()
	var first map[string]any
	s.check(json.Unmarshal([]byte(s.notes[name]), &first))
	delete(first, "replayed")
	if !saysAllOf(r.fields, first) {
		s.t.Fatalf("%s: the reply is\n%v\nand it was\n%v", name, r.fields, first)
	}
}

// saysAllOf compares two JSON values, of which the later may have gained fields at any depth.
func saysAllOf(later, earlier any) bool {
	switch earlier := earlier.(type) {
	case map[string]any:
		object, isObject := later.(map[string]any)
		for field, value := range earlier {
			if !saysAllOf(object[field], value) {
				return false
			}
		}
		return isObject
	case []any:
		list, isList := later.([]any)
		return isList && slices.EqualFunc(list, earlier, saysAllOf)
	}
	return later == earlier
}

func useKeys(s *scene) {
	for _, request := range keyedRequests {
		if request.typed != "" {
			s.ask("doc.md", request.typed)
		}
		s.noteResult(request.key, s.must(request.stdin, withKey(request.command, request.key)...))
	}
}

func replayKeys(s *scene) {
	everything := func() string { return s.read("doc.md") + s.read("other.md") + s.git("rev-parse", "HEAD") }
	before := everything()
	for _, request := range keyedRequests {
		s.wantFailure(s.try(request.stdin, withKey(request.conflicting, request.key)...), errcode.KeyConflict)
		s.wantReplay(request.key, s.must(request.stdin, withKey(request.command, request.key)...))
	}
	s.want("the work tree", everything(), before)
	s.wantState("idle")
	s.wantStarts(0)
}

var keyedPatch = withKey("patch doc.md status once --mode append", "k")

func leaveHeldPatch(s *scene) {
	s.takeFirstTurn()
	s.whileHeld("", keyedPatch...)
}

// The job has ended since its client left, so its receipt has no result yet.
func leaveLandedPatch(s *scene) {
	leaveHeldPatch(s)
	s.awaitPatch()
	s.awaitStatus("waiting", "")
}

func (s *scene) awaitPatch() {
	s.endpoint()
	s.awaitText(func() string { return s.read("doc.md") }, "once")
}

func wantPatchOnce(s *scene) {
	s.awaitPatch()
	s.wantFailure(s.try("", withKey("patch doc.md status twice --mode append", "k")...), errcode.KeyConflict)
	s.must("", keyedPatch...)
	s.must("", "commit", "doc.md")
	s.wantCommitted("once")
}

// The job was cancelled after its client left, so its receipt holds an error that no one has seen.
func leaveFailedPatch(s *scene) {
	s.takeFirstTurn()
	text := s.read("doc.md")
	s.ask("doc.md", "```")
	s.wantFailure(s.try("", append(keyedPatch, "--wait", "0s")...), errcode.Held)
	s.must("", "cancel", "doc.md")
	s.write("doc.md", text)
}

func wantPatchFailure(s *scene) {
	s.wantFailure(s.try("", keyedPatch...), errcode.Cancelled)
	s.wantCount(s.read("doc.md"), "once", 0)
	s.must("", keyedPatch...) // Reporting the failure has freed the key.
	wantPatchOnce(s)
}

var (
	keyedRun = withKey("run doc.md", "k")
	keyedNew = withKey("new doc.md --agent a --prompt Why?", "k")
)

// killUnderAgent kills the daemon while the agent of a command is at work.
func (s *scene) killUnderAgent(args []string) {
	s.script("gate")
	command := s.follow(args...)
	s.await("the agent has started", func() bool { return s.noted("starts") != "" })
	s.kill()
	command.result()
	s.openGate()
}

func leaveKilledRun(s *scene) {
	s.write("doc.md", conversation("Why?"))
	s.killUnderAgent(keyedRun)
}

func leaveDoubtedRun(s *scene) {
	leaveKilledRun(s)
	s.wantFailure(s.try("", keyedRun...), errcode.OutcomeUnknown)
}

func leaveSettledRun(s *scene) {
	leaveDoubtedRun(s)
	s.must("", "recover", "--outcome", "k", "--retry")
}

func settleKilledRun(s *scene) {
	s.wantFailure(s.try("", keyedRun...), errcode.OutcomeUnknown)
	settleDoubtedRun(s)
}

func settleDoubtedRun(s *scene) {
	s.want("the unknown outcome", s.must("", "recover").get("unknown.0.key"), "k")
	s.must("", "recover", "--outcome", "k", "--retry")
	wantOneMoreStart(s)
}

func wantOneMoreStart(s *scene) { s.wantAnsweredOnceBy(keyedRun) }

func (s *scene) wantAnsweredOnceBy(args []string) {
	s.wantStarts(0)
	s.must("", args...)
	s.want("replayed", s.must("", args...).get("replayed"), "true")
	s.wantCommitted("Answer.")
	s.expectOnce(s.read("doc.md"), "❯ Why?")
	s.wantStarts(1)
}

func leaveKilledNew(s *scene) { s.killUnderAgent(keyedNew) }

func settleKilledNew(s *scene) {
	s.wantFailure(s.try("", keyedNew...), errcode.OutcomeUnknown)
	s.must("", "recover", "--outcome", "k", "--retry")
	s.wantAnsweredOnceBy(keyedNew)
}

func leaveHalfMadeWorktree(s *scene) {
	s.write("doc.md", conversation("first"))
	s.addSetup("false")
	s.wantFailure(s.try("", keyedCreation...), errcode.OutcomeUnknown, "set-up command 2")
}

func finishWorktree(s *scene) {
	s.wantFailure(s.try("", keyedCreation...), errcode.OutcomeUnknown, "set-up command 2")
	s.must("", "recover", "--outcome", "k", "--landed")
	s.must("", keyedCreation...)
	s.wantOneWorkspace()
}

func useWorktreeKey(s *scene) {
	s.write("doc.md", conversation("first"))
	s.addSetup("")
	s.noteResult("new", s.must("", keyedCreation...))
}

func replayWorktreeKey(s *scene) {
	s.wantFailure(s.try("", creation("other", "--idempotency-key", "k")...), errcode.KeyConflict)
	s.wantReplay("new", s.must("", keyedCreation...))
	s.wantOneWorkspace()
	s.wantStarts(1)
}

// The text is pasted, but tmux's reply is lost and Enter is not yet pressed.
func leaveUnknownSend(s *scene) {
	s.tmux = s.startTmux(recorder)
	s.tmux.loseReply("paste")
	s.tmux.wantUnknown(s.tmux.send("make", "--idempotency-key", "k"), "paste")
}

func finishSend(s *scene) {
	s.wantFailure(s.tmux.send("other", "--idempotency-key", "k"), errcode.KeyConflict)
	s.wantFailure(s.tmux.send("make", "--idempotency-key", "k"), "")
	s.tmux.WantOnce("make")
}
