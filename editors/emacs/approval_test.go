//go:build editors && unix

package emacs_test

import (
	"strings"
)

func onlyAnAnswerThatIsChosenGrantsARequest(p *project) {
	heard := func() string { return p.Noted("heard") }
	p.lisp("(setq completion-styles '(basic substring))") // with which "n" would be "Allow once"
	p.begin()
	agent := p.run()
	agent.request("first", "echo start\n"+strings.Repeat("echo more\n", 25)+"echo end")
	p.sees("Read it and answer with C-c . a")

	p.keys(prefix + "a" + enter) // the run key with a slip of the finger
	p.sees("Read it and answer with C-c . a")
	p.keys(prefix + "a")
	p.sees("echo start")
	p.sees("Answer (Reject / Allow once):")
	p.keys(meta + "\x16")
	p.sees("echo end")
	p.keys(enter + prefix + "an" + enter)
	p.want("(minibuffer-contents)", "n")
	p.WantCount(heard(), "first-", 0)
	p.keys(answer("al"))
	p.AwaitText(heard, "first-yes")

	// A completion package of the person's, with which Enter takes the first choice.
	p.keys(command("fido-mode"))
	defer p.lisp("(fido-mode -1)")
	agent.request("second", "make clean")
	p.sees("Read it and answer with C-c . a")
	p.keys(prefix + "a")
	p.sees("make clean")
	p.keys(enter)
	p.AwaitText(heard, "second-no")
	agent.finish("Done.\n")
	p.committed("Done.")
}

func aRequestIsAnnouncedAmongManyWindows(p *project) {
	p.begin()
	agent := p.run()
	p.keys(ctrlX + "2" + ctrlX + "2" + ctrlX + "+")
	agent.request("crowded", "make clean")
	p.sees("Read it and answer with C-c . a")
	p.keys(prefix + "a")
	p.sees("make clean")
	p.keys("r" + enter)
	agent.finish("Done.\n")
	p.committed("Done.")
	p.until("(= 3 (count-windows))")
}
