//go:build editors && unix

package emacs_test

import (
	"testing"
)

func TestStreaming(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.play("undo-steps", typingAndAnswersAreUndoneApart)
	p.play("undo-under-way", anUndoUnderWayIsNotMisplacedByAPatch)
	p.play("point", pointTheMarkAndOtherWindowsStayWithTheirText)
	p.play("narrowed", aNarrowedBufferGetsItsAnswerAndIsSavedWhole)
	p.play("waiting", textWaitsForWhatHoldsPositions)
	p.play("unseen-edits", editsThatRunNoHooksAreReported)
	p.play("mode-line", theModeLineShowsTheAgentsWordsAsText)
	p.play("review", undoInAReviewIsAboutTheTurnThatItShows)
	p.play("crowded", aRequestIsAnnouncedAmongManyWindows)
	p.play("approval", onlyAnAnswerThatIsChosenGrantsARequest)
}

func typingAndAnswersAreUndoneApart(p *project) {
	p.begin()
	agent := p.run()
	p.keys("ab")
	agent.say("One.\n")
	p.holds("One.")
	agent.finish("Two.\n")
	p.committed("Two.")
	p.keys("cd") // Emacs would join these keys to the earlier ones, and the answer with them
	p.keys(undo)
	p.holds("Two.")
	p.holds("\nab\n")
	p.keys(undo)
	p.lacks("One.")
	p.holds("\nab\n")
}

func anUndoUnderWayIsNotMisplacedByAPatch(p *project) {
	p.begin()
	agent := p.run()
	p.goTo("Below.")
	p.keys(" one" + ctrlE + " two" + undo)
	p.holds("Below. one\n")
	agent.finish("Because.\n")
	p.committed("Because.")
	p.keys(undo) // if it went on with its old positions, it would cut into the answer
	p.lacks("Because.")
	p.holds("\nWhy?\n\n\n<!-- /agent:exchange -->\n\nBelow. one\n")
}

func pointTheMarkAndOtherWindowsStayWithTheirText(p *project) {
	p.begin()
	agent := p.run()
	p.keys(ctrlX + "2") // the other window keeps the fresh line
	p.goTo("Why?")
	p.keys("\x02\x00\x02\x02") // selects "hy"
	agent.finish("Because.\n")
	p.committed("❯ Why?")
	p.want("(and (use-region-p) (buffer-substring (point) (mark)))", "hy")
	p.keys(ctrlX + "oNext")
	p.holds(" -->\n\nNext\n<!-- /agent:exchange")
}

func aNarrowedBufferGetsItsAnswerAndIsSavedWhole(p *project) {
	p.begin()
	agent := p.run()
	p.goTo("Below.")
	p.lisp("(narrow-to-region (line-beginning-position) (point))")
	p.keys(" Mine")
	agent.finish("Because.\n")
	p.committed("Because.")
	p.keys("!")
	p.want("(buffer-string)", "Below. Mine!")
	p.WantOnce(p.file(), "Above.", "Because.", "Below. Mine")
	p.keys(prefix + ".Next") // widens
	p.holds("\nNext\n")
}

func textWaitsForWhatHoldsPositions(p *project) {
	p.begin()
	p.lisp(`(progn (defvar test-refusals 0)
		(advice-add 'docsync-mirror--ready :before (lambda () (setq test-refusals (1+ test-refusals)))))`)
	p.lisp(`(setq-local default-input-method "latin-1-postfix")`)
	agent := p.run()
	agent.say("Start.\n")
	p.holds("Start.")
	for _, c := range []struct{ name, enter, leave string }{
		{"Replacing.", meta + "%Below" + enter + "Under" + enter, "y"},
		{"Searching.", "\x12Abo", enter},
		{"Reading.", ctrlX + "\x11", ctrlX + "\x11"},
		{"Composing.", "\x1ce", "' "}, // the input method shows an e, which may yet become é
	} {
		p.lisp("(setq test-refusals 0)")
		p.keys(c.enter)
		agent.say(c.name + "\n")
		p.until("(> test-refusals 0)")
		p.lacks(c.name)
		p.keys(c.leave)
		p.holds(c.name)
	}
	agent.finish("")
	p.committed("Start.\nReplacing.\nSearching.\nReading.\nComposing.\n")
	p.holds("\né Above.\n")
	p.holds("\nUnder.\n")
}

func editsThatRunNoHooksAreReported(p *project) {
	p.begin()
	agent := p.run()
	p.goTo("Above.")
	p.keys(ctrlX + "4c") // an indirect buffer
	p.keys(enter + "Indirect.")
	agent.say("One.\n")
	p.holds("One.")
	p.keys(ctrlX + "k" + enter)
	p.lisp(`(with-current-buffer (get-file-buffer %q)
		(let ((inhibit-modification-hooks t)) (goto-char (point-min)) (search-forward "Above.") (insert "\nSilent.")))`, p.Path(p.name))
	agent.finish("Two.\n")
	p.committed("One.\nTwo.\n")
	p.AwaitText(p.file, "Above.\nSilent.\nIndirect.\n\n<!-- agent:exchange -->\n❯ Why?\n")
	p.holds("One.\nTwo.\n")
}

func theModeLineShowsTheAgentsWordsAsText(p *project) {
	p.begin()
	p.sees("docsync: ready")
	agent := p.run()
	agent.update(object{"sessionUpdate": "tool_call", "toolCallId": "t", "title": "100%b \\[x]", "status": "in_progress"})
	p.sees(`docsync: a: 100%b \[x]`)
	agent.update(object{"sessionUpdate": "plan", "entries": []object{{"content": "Run the tests", "status": "in_progress", "priority": "high"}}})
	p.keys(prefix + "s")
	p.sees("[>] Run the tests")
	agent.finish("Done.\n")
	p.sees("docsync: committed")
	p.keys(command("docsync-mode"))
	p.want(`(string-search "docsync" (format-mode-line mode-line-format))`, "nil")
}
