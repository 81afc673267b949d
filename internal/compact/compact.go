// Package compact moves a conversation's older turns to its archive: it has their
// summary written, gives the document the job, and commits. The rules are in package turn.
package compact

import (
	"context"
	"fmt"
	"strings"

	"docsync/internal/archive"
	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/request"
	"docsync/internal/runner"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/patch"
)

// Compactor is safe for concurrent use.
type Compactor struct {
	Desk   *request.Desk
	Runner *runner.Runner
}

// Compact moves all but the last turns, and leaves a summary and a link in their place.
func (cp *Compactor) Compact(ctx context.Context, c request.Call) (result ipc.CompactResult, err error) {
	if err := mistakeIn(c.Params); err != nil {
		return result, err
	}
	err = cp.Desk.Once(ctx, c, "compact", &result, &result.Receipt, func(r *request.Request) error {
		result.Archive, result.Warnings = archive.Name(r.Path), []ipc.Warning{}
		job := turn.Compact{Key: r.Attempt.Key}
		if !r.Attempt.Begun() {
			job, result.Warnings, err = cp.prepare(r, result.Archive)
			if err != nil || job.Moving.Turns == 0 {
				return err
			}
		}
		if err := cp.write(r, job); err != nil {
			return err
		}
		return commit(r, &result)
	})
	return result, err
}

func mistakeIn(p ipc.Params) error {
	switch {
	case p.Keep != nil && *p.Keep < 0:
		return ipc.Errorf(errcode.BadRequest, "Give --keep 0 or more.", "%d turns cannot be kept", *p.Keep)
	case p.Summary != "" && p.Agent != "":
		return ipc.Errorf(errcode.BadRequest, "Give either --summary or --agent.", "an agent is only needed to write the summary")
	case p.Summary != "" && strings.TrimSpace(p.Summary) == "":
		return ipc.Errorf(errcode.BadRequest, "Give it some text, or leave --summary out to have an agent write one.", "the summary is blank")
	case len(p.Summary) > patch.MaxResponse:
		return ipc.Errorf(errcode.TooLarge, "Give a shorter one.", "the summary is larger than 8 MiB")
	}
	return nil
}

// prepare finds the turns that are to move, and gets their summary. It moves nothing.
func (cp *Compactor) prepare(r *request.Request, archiveName string) (job turn.Compact, warnings []ipc.Warning, err error) {
	if _, err := cp.Desk.Tree.Settings(r.Env); err != nil {
		return job, nil, err
	}
	if err := cp.requireNoGitOperation(r); err != nil {
		return job, nil, err
	}
	if err := r.Flush(); err != nil {
		return job, nil, err
	}
	keep := turn.KeptTurns
	if r.Keep != nil {
		keep = *r.Keep
	}
	fx, err := r.Insist(r.Order(turn.PlanCompaction{Keep: keep, Archive: archiveName}))
	if err != nil {
		return job, nil, err
	}
	job = turn.Compact{Key: r.Attempt.Key, Moving: *fx.Movable, Summary: r.Summary}
	warnings = request.List(job.Moving.Warnings)
	if job.Moving.Turns == 0 {
		return job, warnings, nil
	}
	if r.Doc.State().OwesArchive() { // an earlier compaction, or its undo, gets a commit of its own
		if _, err := r.Insist(r.Order(turn.Closeout{Insist: true})); err != nil {
			return job, nil, err
		}
	}
	if job.Summary != "" {
		return job, warnings, nil
	}

	summary, more, err := cp.Runner.Summarize(r, job.Moving.Text)
	if err != nil {
		failure := ipc.AsError(err)
		failure.Message = "nothing was moved, since there is no summary: " + failure.Message
		failure.Hint += " `docsync compact FILE --summary TEXT` needs no agent."
		return job, nil, failure
	}
	job.Summary = summary
	return job, append(warnings, more...), r.Flush()
}

// requireNoGitOperation refuses in the middle of a merge or the like. Git cannot abort one once a file that it has staged is changed.
func (cp *Compactor) requireNoGitOperation(r *request.Request) error {
	if cp.Desk.Tree.Repo == nil {
		return nil
	}
	if err := cp.Desk.Tree.Repo.CheckNoOperation(r.Ctx); err != nil {
		failure := ipc.AsError(workspace.Refusal(err))
		failure.Message = "nothing was moved: " + failure.Message
		return failure
	}
	return nil
}

// write gives the document the job. The person may have gone on while the summary was
// written, and it is worth waiting for those answers, however long the request may wait otherwise.
func (cp *Compactor) write(r *request.Request, job turn.Compact) error {
	for {
		if err := cp.Runner.AwaitTurn(r); err != nil {
			return err
		}
		err := r.Job(job)
		nextTurnCameFirst := turn.IsHeld(err) && !r.Attempt.Begun() && r.Doc.Agent() != nil
		if !nextTurnCameFirst {
			return err
		}
	}
}

// commit closes the compaction out, and fills the result in.
func commit(r *request.Request, result *ipc.CompactResult) error {
	r.AwaitCommit() // after a restart, the document may be committing by itself
	if state := r.Doc.State(); state.OwesArchive() && !state.Turn.Active() {
		fx, err := r.Insist(r.Order(turn.Closeout{Insist: true}))
		if err != nil {
			failure := ipc.AsError(err)
			failure.Phase = document.PhaseCommit
			failure.Message = fmt.Sprintf("the turns are in %s, so do not compact again; that is not committed: %s", result.Archive, failure.Message)
			return failure
		}
		result.Warnings = append(result.Warnings, fx.Closeout.Warnings...)
	}
	if done := r.Doc.State().Archiving; done.Job == r.Attempt.Key {
		result.Archive, result.Moved, result.Commit = done.Archive, done.Turns, request.Optional(done.Commit)
	}
	return nil
}
