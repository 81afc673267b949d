package runner

import (
	"docsync/internal/agent"
	"docsync/internal/mention"
	"docsync/ipc"
)

// attachments reads the files that the turn's prompts mention, and tells the person of those that do not go.
func (r *run) attachments() (attached []agent.Attachment) {
	files, warnings := mention.Tree{Tree: r.runner.Desk.Tree, Env: r.env}.Read(r.ctx, r.doc.Name(), r.mentions)
	for _, warning := range warnings {
		r.warnNow(warning)
	}
	for _, file := range files {
		attached = append(attached, agent.Attachment{Path: file.Path, Label: file.String(), Lines: file.Lines.Fragment(),
			Text: file.Text, Image: file.Image, ImageType: file.ImageType, PathOnly: file.Withheld != ""})
	}
	return attached
}

// warnOfMentions is for an agent in a pane, which gets the files from its own preflight. The person does not see that one's warnings.
func (r *run) warnOfMentions() {
	_, warnings := mention.Tree{Tree: r.runner.Desk.Tree, Env: r.env}.ReadAsText(r.ctx, r.doc.Name(), r.mentions)
	for _, warning := range warnings {
		r.warnNow(warning)
	}
}

func (r *run) onlyPathSent(label, why string) { r.warnNow(mention.OnlyPathSent(label, why)) }

// warnNow shows a warning as a notice too, while the person can still cancel the turn.
func (r *run) warnNow(warning ipc.Warning) {
	r.warnings = append(r.warnings, warning)
	r.notice(warning.Message)
}
