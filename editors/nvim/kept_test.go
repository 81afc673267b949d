//go:build editors && unix

package nvim_test

import (
	"io"
	"strings"
	"syscall"
	"testing"
)

const unsaved = "Not saved."

// typeInMidAnswer types below the first line of a stream, and saves nothing. finish ends the stream with a second line.
func (p *project) typeInMidAnswer() (e *editor, finish func()) {
	e = p.open()
	agent, end := p.respond()
	say(agent, heading+lines(1, 1))
	e.shows(line(1))
	e.keys("/boundary<CR>ji" + unsaved + "<Esc>")
	eventually(p.t, "the typing to be reported", func() bool { return strings.Contains(p.run(docsync, "read", document), unsaved) })
	return e, func() {
		say(agent, lines(2, 2))
		end()
	}
}

func (p *project) saysTypingIsKept() bool {
	return strings.Contains(p.run(docsync, "status", document), "has kept typing")
}

func answeredAbove(typing string) string {
	return strings.Replace(answered(lines(1, 2)), "boundary -->\n", "boundary -->\n"+typing, 1)
}

func TestUnsavedTypingOutlivesTheEditor(t *testing.T) {
	for name, end := range map[string]func(*editor) error{
		"killed":          func(e *editor) error { return e.cmd.Process.Signal(syscall.SIGKILL) },
		"terminated":      func(e *editor) error { return e.cmd.Process.Signal(syscall.SIGTERM) },
		"terminal closed": func(e *editor) error { return e.in.(io.Closer).Close() },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, start)
			e, finish := p.typeInMidAnswer()
			check(end(e))
			_ = e.cmd.Wait() // it ends with an error
			finish()
			same(t, "the file", p.file(), answeredAbove(""))
			if !p.saysTypingIsKept() {
				t.Fatal("the status does not mention the typing")
			}
			p.run(docsync, "recover", document)
			same(t, "the recovered file", p.file(), answeredAbove(unsaved))
			if p.saysTypingIsKept() {
				t.Error("the typing is still kept")
			}
		})
	}
}

func TestNextEditorIsToldOfKeptTyping(t *testing.T) {
	p := newProject(t, start)
	e, finish := p.typeInMidAnswer()
	e.kill()
	finish()

	e = p.open()
	e.notices("has kept typing")
	e.keys(":Docsync recover<CR>")
	e.shows(unsaved)
	e.state("ready")
	eventually(t, "the save", func() bool { return strings.Contains(p.file(), unsaved) })
	same(t, "the file", p.file(), answeredAbove(unsaved))
}

func TestDiscardedTypingIsNotKept(t *testing.T) {
	// A buffer that is gone or loaded again has nothing left to lose in a crash.
	thenCrash := func(keys string) func(*project, *editor) {
		return func(p *project, e *editor) {
			e.keys(keys)
			eventually(p.t, "the typing to go", func() bool { return !strings.Contains(p.run(docsync, "read", document), unsaved) })
			e.kill()
		}
	}
	for name, discard := range map[string]func(*project, *editor){
		"quit": func(_ *project, e *editor) {
			_, _ = e.try("nvim_input", ":quit!<CR>") // it may end before it answers
			check(e.cmd.Wait())
		},
		"edit":    thenCrash(":edit!<CR>"),
		"bdelete": thenCrash(":bdelete!<CR>"),
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, start)
			e, finish := p.typeInMidAnswer()
			discard(p, e)
			finish()
			if p.saysTypingIsKept() {
				t.Error("the typing is kept")
			}
			p.run(docsync, "recover", document)
			same(t, "the file", p.file(), answeredAbove(""))
		})
	}
}
