//go:build editors && unix

package nvim_test

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
)

// typeDuring types in three places while 200 lines stream, and returns the text that should result.
func typeDuring(e *editor, agent io.Writer, midway func()) string {
	const typed = "é 😀👨‍👩‍👧 日本語\nnext "
	e.record()
	n := 0
	stream := func(place string) {
		for _, key := range place + typed {
			n++
			say(agent, lines(n, n))
			e.write(string(key))
			if n%5 == 0 {
				e.shows(line(n))
			}
		}
		e.write("end")
	}
	e.keys("12Gi") // the blank line where the response will start
	say(agent, heading)
	stream("at ")
	e.keys("<Esc>8GA")
	stream(" up ")
	midway()
	stream(" again ")
	e.keys("<Esc>GA")
	stream(" down ")
	say(agent, lines(n+1, 200))
	e.shows(line(200))
	e.write("!")
	return strings.NewReplacer(
		"Above.", "Above. up "+typed+"end again "+typed+"end",
		"Below.", "Below. down "+typed+"end!",
		"boundary -->\n\n", "boundary -->\n\nat "+typed+"end\n",
	).Replace(answered(lines(1, 200)))
}

// checkUndo walks the whole history. Each state must be well formed, and both ends exact.
func checkUndo(e *editor) {
	e.t.Helper()
	last := e.text()
	for e.keys("<Esc>"); e.eval("vim.fn.undotree().seq_cur") != "0"; {
		e.keys("u")
		text := e.text()
		_, body, _ := strings.Cut(text, heading)
		streamed := strings.Count(text, "答え")
		if !strings.HasPrefix(body, lines(1, streamed)) || strings.Count(text, "agent:exchange -->\n") != 2 || strings.Count(text, "Why?\n") != 1 {
			e.t.Fatal("an undo left:\n" + text)
		}
	}
	same(e.t, "the text after undoing everything", e.text(), start)
	e.keys("999<C-r>")
	same(e.t, "the text after redoing everything", e.text(), last)
}

// checkSave fails if a save asks a question, or leaves the file different.
func checkSave(p *project, e *editor) {
	p.t.Helper()
	e.keys("<Esc>GA.<Esc>:silent write<CR>")
	e.expect("vim.bo.modified, vim.v.errmsg", "false ")
	same(p.t, "the file", p.file(), e.text())
	same(p.t, "the mirror", p.run(docsync, "read", document), p.file())
}

func TestTypingThroughASuspension(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	agent, finish := p.respond()
	want := typeDuring(e, agent, func() {
		e.suspend()
		if out, _ := p.command(docsync, "preflight", document, "--wait", "0s").CombinedOutput(); !strings.Contains(string(out), "the editor does not answer") {
			t.Errorf("preflight says: %s", out)
		}
		e.resume()
	})
	finish()
	same(t, "the buffer", e.text(), want)
	same(t, "the commit", p.committed(), answered(lines(1, 200)))
	checkUndo(e)
	checkSave(p, e)
}

// midStream returns a project whose agent has written one line so far.
func midStream(t *testing.T, commands ...string) (*project, *editor, io.WriteCloser) {
	p := newProject(t, start)
	e := p.open(commands...)
	e.keys("<F5>")
	agent := p.agent()
	say(agent, heading+lines(1, 1))
	e.shows(line(1))
	return p, e, agent
}

func TestDaemonKilledUnderAnAgent(t *testing.T) {
	p, e, _ := midStream(t)
	check(syscall.Kill(p.daemon(), syscall.SIGKILL))
	e.keys("GA typed<Esc>")
	e.until(`vim.fn.search("cut short", "nw") > 0`)
	eventually(t, "the turn to end", func() bool { return p.command(docsync, "check", document).Run() == nil })
	if text := e.text(); strings.Count(text, line(1)) != 1 || !strings.HasSuffix(text, "Below. typed\n") {
		t.Fatal(text)
	}
	checkSave(p, e)
}

func TestSuspendedEditorHoldsTheWrite(t *testing.T) {
	p, e, agent := midStream(t)
	e.suspend()
	say(agent, lines(2, 200))
	agent.Close()
	eventually(t, "the write to be held", func() bool { return strings.Contains(p.run(docsync, "status", document), "editor") })
	same(t, "the file", p.file(), start)
	e.resume()
	eventually(t, "the commit", func() bool { return p.committed() != start })
	same(t, "the buffer", e.text(), answered(lines(1, 200)))
	checkSave(p, e)
}

func TestGivingUpOnASuspendedEditor(t *testing.T) {
	p := newProject(t, start)
	e := p.open()
	agent, finish := p.respond()
	e.suspend()
	say(agent, heading+lines(1, 3))
	eventually(t, "the write to be held", func() bool { return strings.Contains(p.run(docsync, "status", document, "--json"), `"captured"`) })
	p.run(docsync, "recover", document, "--force-disk")
	finish()
	e.resume()
	e.shows(line(3))
	e.state("ready")
	same(t, "the buffer", e.text(), answered(lines(1, 3)))
	checkSave(p, e)
}

func TestPatchWaitsForAHalfDoneCommand(t *testing.T) {
	for name, c := range map[string]struct{ begin, end, want string }{
		"completion menu": {"GA Ab<C-n>", "<C-p><C-n><C-y><Esc>", "Below. Above"},
		"selection":       {"G0vl", "U", "BElow."},
		"operator":        {"G0d", "l", "elow."},
		"register":        {`G0"a`, "x", "elow."},
		"block insert":    {"G0<C-v>I> ", "<Esc>", "> Below."},
		"replace mode":    {"G0Rxy", "<BS><Esc>", "xelow."},
		"one command":     {"GA<C-o>", "0!<Esc>", "!Below."},
		"command line":    {"G:s/low/st/", "<CR>", "Best."},
	} {
		t.Run(name, func(t *testing.T) {
			p, e, agent := midStream(t, "set completeopt=menuone")
			e.record()
			e.keys(c.begin)
			e.lua("")
			say(agent, lines(2, 200))
			e.until("sent.busy > 0")
			e.keys(c.end)
			agent.Close()
			e.saysCommitted()
			same(t, "the buffer", e.text(), strings.Replace(answered(lines(1, 200)), "Below.", c.want, 1))
			checkUndo(e)
			checkSave(p, e)
		})
	}
}

func TestStreamGoesOnDuringAChangeCommand(t *testing.T) {
	_, e, agent := midStream(t)
	e.keys("G0<C-v><Esc>cwUn")
	say(agent, lines(2, 3))
	agent.Close()
	e.saysCommitted()
	e.keys("der<Esc>")
	same(t, "the buffer", e.text(), strings.Replace(answered(lines(1, 3)), "Below.", "Under.", 1))
	checkUndo(e)
}

func TestStreamFinishesUnderSteadyTyping(t *testing.T) {
	p, e, agent := midStream(t)
	e.keys("GA")
	typed := ""
	for n := 2; n <= 200 || n%10 != 0 || p.committed() == start; n++ {
		if n <= 200 {
			say(agent, lines(n, n))
		} else if agent.Close(); n > 20000 {
			t.Fatal("the stream has not finished")
		}
		key := fmt.Sprint(n % 10)
		e.write(key)
		typed += key
	}
	same(t, "the buffer", e.text(), strings.Replace(answered(lines(1, 200)), "Below.", "Below."+typed, 1))
	checkSave(p, e)
}
