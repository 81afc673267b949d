package engine

import (
	"context"
	"path/filepath"
	"slices"

	"docsync/internal/errcode"
	"docsync/internal/mention"
	"docsync/ipc"
)

// addMentions completes a preflight's result after that has been stored under its key, so that the store keeps no copy of the files.
func (e *Engine) addMentions(ctx context.Context, c Call, result *ipc.PreflightResult) error {
	if result.Turn == nil || !slices.ContainsFunc(result.Prompts, mention.MayBeIn) {
		return nil
	}
	r, err := e.desk.Begin(ctx, c)
	if err != nil {
		return err
	}
	defer r.End()
	files, warnings := mention.Tree{Tree: e.tree, Env: c.Env}.ReadAsText(ctx, r.Path, r.Mentions(*result.Turn, result.Prompts))
	result.Mentions, result.Warnings = files, append(result.Warnings, warnings...)
	return nil
}

// Paths completes a path after an "@".
func (e *Engine) Paths(ctx context.Context, env []string, p ipc.PathsParams) (result ipc.PathsResult, err error) {
	name, err := e.tree.Document(p.Path)
	if err != nil {
		return result, err
	}
	result.Paths, result.More, err = e.completer.Paths(ctx, mention.Tree{Tree: e.tree, Env: env}, name, p.Prefix)
	return result, err
}

// Quote returns the Markdown that points at a selection. It changes nothing.
func (e *Engine) Quote(ctx context.Context, env []string, s ipc.Selection) (result ipc.QuoteResult, err error) {
	name, err := e.tree.Document(s.Path)
	if err != nil {
		return result, err
	}
	if s.Start < 0 || s.End < s.Start {
		return result, ipc.Errorf(errcode.BadRequest, "Count lines from 0, and give the line after the last as the end.", "lines %d to %d are no selection", s.Start, s.End)
	}
	if s.File != "" && !filepath.IsAbs(s.File) {
		s.File = e.tree.Path(s.File)
	}
	result.Text, result.Link = mention.Tree{Tree: e.tree, Env: env}.Quote(ctx, name, s)
	if !result.Link && len(s.Lines) == 0 {
		return ipc.QuoteResult{}, ipc.Errorf(errcode.BadRequest, "Select the lines to quote.", "that file cannot be sent by a link")
	}
	return result, nil
}
