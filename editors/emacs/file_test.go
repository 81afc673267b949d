//go:build editors && unix

package emacs_test

import (
	"strings"
	"syscall"
	"testing"
)

func TestFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.play("no-question", typingOverAChangedFileAsksNothing)
	p.play("conflict", aChangeToTheSameLineIsNotOverwritten)
	p.play("odd-file", aFileKeepsItsMarkItsLineEndsAndItsEnd)
	p.play("latin-1", aRefusedEncodingIsNamed)
	p.play("late-save", aSaveThatHasWaitedOverwritesNoLaterChange)
	p.play("other-file", anotherFileThatHasChangedIsStillAskedAbout)
	p.play("clone", anIndirectBufferDoesNotCloseTheDocument)
	p.play("slow-formatter", textWaitsForASaveByATimer)
	p.play("raw-byte", aRawByteIsNamedAndNotSaved)
	p.play("indirect-run", theRunKeyLeavesThePromptInAnIndirectBuffer)
	p.play("revert", aConversationOutlivesARevertAndANewMajorMode)
	p.play("other-name", aBufferThatIsWrittenElsewhereLeavesItsDocument)
	p.play("killed-buffer", aKilledBufferLeavesTheFileToTheDaemon)
}

// whileTheDaemonSleeps acts before the daemon can notice.
func (p *project) whileTheDaemonSleeps(act func()) {
	daemon := p.daemon()
	need(p.t, syscall.Kill(daemon, syscall.SIGSTOP))
	defer func() { need(p.t, syscall.Kill(daemon, syscall.SIGCONT)) }()
	act()
}

func typingOverAChangedFileAsksNothing(p *project) {
	p.begin()
	p.goTo("Below.")
	p.whileTheDaemonSleeps(func() {
		p.Write(p.name, strings.Replace(p.file(), "Above.", "Theirs.", 1))
		p.keys(" yes")
		p.holds("Below. yes\n")
	})
	p.holds("Theirs.")
	p.AwaitText(p.file, "Below. yes\n")
	p.WantOnce(p.file(), "Theirs.")
}

func aChangeToTheSameLineIsNotOverwritten(p *project) {
	p.begin()
	p.goTo("Below.")
	p.keys(" Mine.")
	p.whileTheDaemonSleeps(func() {
		p.Write(p.name, strings.Replace(p.file(), "Below.", "Theirs.", 1))
		p.want("(plist-get (docsync-file-save nil) :code)", "file_changed")
	})
	p.keys(save)
	p.sees("has changed since visited or saved")
	p.WantOnce(p.file(), "Theirs.")
	p.keys("yes" + enter)
	p.AwaitText(p.file, "Below. Mine.")
}

func aFileKeepsItsMarkItsLineEndsAndItsEnd(p *project) {
	p.beginWith("\ufeff" + strings.ReplaceAll(p.front()+strings.TrimSuffix(body, "\n"), "\n", "\r\n"))
	p.lisp("(progn (setq-local require-final-newline t) (add-hook 'before-save-hook #'delete-trailing-whitespace nil t))")
	p.Write(p.name, strings.Replace(p.file(), "Above.", "Theirs.", 1))
	p.holds("Theirs.\n")
	agent := p.run()
	p.goTo("Below.")
	p.keys(" 字 ")
	agent.finish("Because.\n")
	p.committed("Because.\r\n")
	if want := "\ufeff" + strings.ReplaceAll(p.text(), "\n", "\r\n"); p.file() != want || !strings.HasSuffix(want, "Below. 字 ") {
		p.t.Fatalf("the file has %q, and the buffer %q", p.file(), want)
	}
	p.want(`(directory-files "." nil "odd-file")`, "(odd-file.md)") // no backup and no lock
}

func aRefusedEncodingIsNamed(p *project) {
	p.Write(p.name, p.front()+"Caf\xe9 cr\xe8me.\n"+body)
	p.Git("add", p.name)
	p.Git("commit", "-qm", "Add "+p.name)
	need(p.t, p.Open(p.Path(p.name)))
	p.sees("Save the file as UTF-8.")
	p.keys(ctrlX + enter + "futf-8" + enter + save)
	p.run().finish("Because.\n")
	p.committed("Because.")
	p.WantOnce(p.file(), "Café crème.")
}

func aSaveThatHasWaitedOverwritesNoLaterChange(p *project) {
	p.begin()
	p.goTo("Below.")
	p.keys(" Mine.")
	p.whileTheDaemonSleeps(func() {
		p.keys(meta + "x")
		p.lisp(`(with-current-buffer (get-file-buffer %q)
			(setq test-outcome nil)
			(docsync-mirror-save t (lambda (problem) (setq test-outcome (or (plist-get problem :code) "saved")))))`, p.Path(p.name))
		p.want("test-outcome", "nil")
		p.Write(p.name, strings.Replace(p.file(), "Above.", "Theirs.", 1))
		p.keys("ignore" + enter)
		p.until("test-outcome")
		p.want("test-outcome", "file_changed")
	})
	p.AwaitText(p.file, "Below. Mine.")
	p.WantOnce(p.file(), "Theirs.")
}

func anotherFileThatHasChangedIsStillAskedAbout(p *project) {
	p.Write("code.txt", "Old.\n")
	need(p.t, p.Open(p.Path("code.txt")))
	p.begin()
	p.Write("code.txt", "Theirs.\n")
	p.lisp(`(set-file-times "code.txt" 1)`)
	p.keys(ctrlX + "h" + command("append-to-file") + answer(p.Path("code.txt")))
	p.sees("code.txt changed on disk")
	p.keys("n")
	p.WantCount(p.Read("code.txt"), "Why?", 0)
}

// In Emacs 28 this way to make one runs no hook.
func anIndirectBufferDoesNotCloseTheDocument(p *project) {
	p.begin()
	agent := p.run()
	p.goTo("Below.")
	p.keys(" Mine.")
	p.lisp(`(progn (setq test-connection docsync-link--connection) (switch-to-buffer (make-indirect-buffer (current-buffer) "part" t)))`)
	p.keys(" More.")
	agent.finish("Because.\n")
	p.committed("Because.")
	p.WantOnce(p.file(), "Because.", "Below. Mine. More.")
	p.want("(docsync-rpc-closed test-connection)", "nil")
}

func textWaitsForASaveByATimer(p *project) {
	p.begin()
	agent := p.run()
	agent.say("One.\n")
	p.holds("One.")
	// This formatter puts the earlier text back once a patch has been offered.
	p.lisp("(setq test-formatting nil)")
	p.lisp(`(add-hook 'before-save-hook
		(lambda ()
			(let* ((text (buffer-string)) (offered nil) (note (lambda (_) (setq offered t))))
				(advice-add 'docsync-mirror-patch :after note)
				(setq test-formatting t)
				(while (not offered) (accept-process-output nil 0.01))
				(advice-remove 'docsync-mirror-patch note)
				(erase-buffer)
				(insert text)))
		nil t)`)
	p.lisp(`(run-at-time 0 nil (lambda (buffer) (with-current-buffer buffer (set-buffer-modified-p t) (save-buffer))) (current-buffer))`)
	p.until("test-formatting")
	agent.finish("Two.\n")
	p.committed("One.\nTwo.\n")
	p.WantOnce(p.text(), "One.", "Two.")
}

func aRawByteIsNamedAndNotSaved(p *project) {
	p.begin()
	agent := p.run()
	agent.say("One.\n")
	p.holds("One.")
	p.goTo("Below.")
	p.lisp(`(insert (unibyte-char-to-multibyte 233))`)
	agent.finish("Two.\n")
	p.sees("has a raw byte")
	p.WantCount(p.file(), "\xe9", 0)
	p.keys("\x7f" + save)
	p.committed("One.\nTwo.\n")
}

func theRunKeyLeavesThePromptInAnIndirectBuffer(p *project) {
	p.begin()
	p.keys(ctrlX + "4c")
	p.goTo("Why?")
	p.keys(command("docsync-run"))
	agent := p.agent()
	p.keys("Next")
	agent.finish("Because.\n")
	p.committed("Because.")
	p.WantOnce(p.text(), "❯ Why?", "Next")
}

func aConversationOutlivesARevertAndANewMajorMode(p *project) {
	p.begin()
	agent := p.run()
	agent.say("One.\n")
	p.holds("One.")
	p.keys(command("revert-buffer") + "yes" + enter)
	p.keys(command("text-mode"))
	agent.finish("Two.\n")
	p.committed("One.\nTwo.\n")
	p.WantOnce(p.text(), "One.", "Two.")
	p.sees("docsync: ready")
	p.keys(prefix + ".And?" + runKey)
	p.agent().finish("So.\n")
	p.committed("❯ And?")
}

func aBufferThatIsWrittenElsewhereLeavesItsDocument(p *project) {
	p.begin()
	agent := p.run()
	p.keys(ctrlX + "\x17" + answer(p.Path("copy.txt")))
	agent.finish("Because.\n")
	p.committed("Because.")
	p.WantCount(p.Read("copy.txt")+p.lisp("(buffer-string)"), "Because.", 0)
}

func aKilledBufferLeavesTheFileToTheDaemon(p *project) {
	p.begin()
	agent := p.run()
	agent.say("One.\n")
	p.holds("One.")
	p.keys("Discarded" + ctrlX + "k" + enter + "yes" + enter)
	agent.finish("Two.\n")
	p.committed("One.\nTwo.\n")
	p.WantCount(p.file()+p.docsync("status", p.name, "--json"), "Discarded", 0)
}

func TestTypingIsKeptAfterAHangupButNotAfterLeaving(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.name = "plan.md"
	status := func() string { return p.docsync("status", p.name, "--json") }
	typeAndEnd := func(text string, end func()) {
		p.goTo("Below.")
		p.keys(text)
		end()
		p.AwaitText(func() string { return strings.ReplaceAll(status(), " ", "") }, `"editor":false`)
		p.pid = 0
	}

	p.begin()
	typeAndEnd(" Discarded.", func() {
		_, err := p.keyboard.WriteString(ctrlX + ctrlC + "nyes" + enter)
		need(t, err)
	})
	p.WantCount(status(), "typing_kept", 0)

	p.start()
	p.visit()
	typeAndEnd(" Precious.", func() { need(t, syscall.Kill(p.pid, syscall.SIGHUP)) })
	p.AwaitText(status, "typing_kept")

	p.start()
	p.visit()
	p.sees("M-x docsync-recover")
	p.keys(command("docsync-recover"))
	p.holds("Below. Precious.")
}
