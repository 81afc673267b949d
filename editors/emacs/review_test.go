//go:build editors && unix

package emacs_test

func undoInAReviewIsAboutTheTurnThatItShows(p *project) {
	p.begin()
	agent := p.run()
	p.Write("first.txt", "One.\n")
	agent.finish("First.\n")
	p.committed("First.")
	p.keys(prefix + "c")
	p.sees("first.txt: added during the turn")

	p.keys(ctrlX + "oAnd?" + runKey)
	agent = p.agent()
	p.Write("second.txt", "Two.\n")
	agent.finish("Second.\n")
	p.committed("Second.")

	p.keys(ctrlX + "o" + command("docsync-undo"))
	need(p.t, p.Agree(true))
	p.sees("perhaps by you; undone")
	if first, second := p.Read("first.txt"), p.Read("second.txt"); first != "" || second != "Two.\n" {
		p.t.Fatalf("the files have %q and %q", first, second)
	}
	p.keys(command("docsync-redo"))
	p.AwaitText(func() string { return p.Read("first.txt") }, "One.")
	p.until(`(not (string-search "undone" (buffer-string)))`)
	p.keys(meta + "n" + enter)
	p.want("(buffer-name)", "first.txt")
}
