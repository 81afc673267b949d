package mention

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"docsync/internal/markup"
	"docsync/internal/process"
	"docsync/ipc"
)

// Quote returns the Markdown with which a document points at an editor's selection. That is a link
// if the link would send just the selected lines. Otherwise it is the lines themselves, which mention nothing.
func (t Tree) Quote(ctx context.Context, document string, s ipc.Selection) (text string, isLink bool) {
	target := Target{Path: t.displayName(s.File)}
	if s.End > s.Start {
		target.Lines = Lines{First: s.Start + 1, Last: s.End}
	}
	if !s.Unsaved && t.wouldSend(ctx, document, target, s.Lines) {
		return link(document, target), true
	}
	return quotation(target, s), false
}

// displayName returns a file's real name if it is in the tree, and otherwise only its last part.
func (t Tree) displayName(file string) string {
	if name, err := t.locateFile(file); err == nil {
		return name
	}
	if file == "" {
		return ""
	}
	if name, err := filepath.Rel(t.Root, file); err == nil && filepath.IsLocal(name) {
		return filepath.ToSlash(name)
	}
	return ".../" + filepath.Base(file)
}

// wouldSend reports whether a link would send just the selected lines. It would not
// if the buffer is behind its file, or if the editor decodes the file in another way.
func (t Tree) wouldSend(ctx context.Context, document string, target Target, selected []string) bool {
	files, warnings := t.Read(ctx, document, []Mention{{Readings: []Target{target}}})
	sendsThatFile := len(warnings) == 0 && len(files) == 1 && files[0].Path == target.Path
	if !sendsThatFile || !isOneLine(target.Path) {
		return false
	}
	comparable := func(text string) string { return strings.TrimRight(strings.ReplaceAll(text, "\r", ""), "\n") }
	return len(selected) == 0 || comparable(files[0].Text) == comparable(strings.Join(selected, "\n"))
}

func link(document string, target Target) string {
	relative, _ := filepath.Rel(filepath.FromSlash(path.Dir(document)), filepath.FromSlash(target.Path)) // both are below one root
	return markup.Link(target.String(), filepath.ToSlash(relative), target.Lines.Fragment())
}

var isLanguage = regexp.MustCompile(`^[\w+#.-]{1,40}$`)

func quotation(target Target, s ipc.Selection) string {
	source := "From an unnamed buffer"
	if target.Path != "" {
		source = "From " + markup.CodeSpan(process.OneLine(target.String()))
	}
	if s.Unsaved {
		source += ", not saved"
	}
	if !isLanguage.MatchString(s.Language) {
		s.Language = ""
	}
	body := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace(strings.Join(s.Lines, "\n") + "\n")
	return source + ":\n\n" + markup.Fenced(s.Language, body)
}
