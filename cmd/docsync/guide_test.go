//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var guideStep = regexp.MustCompile("(?s)<!-- (tested|tested in the background|typed|typed below its first line) -->\n```\\w+\n(.*?)\n```")

// guideAgent answers by the number of its turn, and keeps each prompt. Its third turn lasts until the fourth is queued.
const guideAgent = `echo >>"$HOME/turns"
turn=$(wc -l <"$HOME/turns" | tr -d ' ')
cat >"$HOME/prompt-$turn"
case $turn in
1) printf 'The cache was off.\n\n' ;;
3) until docsync status plan.md --json | grep -q '"queued": *1'; do sleep 0.05; done ;;
4) sed -i.old s/off/on/ Makefile && rm Makefile.old ;;
esac
echo "Answer $turn."
`

// followGuide does what the guide's reader does, and returns all that the commands printed.
func (p *project) followGuide() (printed string) {
	for _, step := range guideStep.FindAllStringSubmatch(manual()[guide], -1) {
		switch kind, text := step[1], step[2]; {
		case kind == "typed":
			p.ask("plan.md", text)
		case strings.HasPrefix(kind, "typed"):
			passage, _, _ := strings.Cut(text, "\n")
			p.write("plan.md", strings.Replace(p.read("plan.md"), passage, text, 1))
		case kind == "tested in the background":
			background := p.command("sh", "-ec", text)
			p.check(background.Start())
			defer func() { p.check(background.Wait()) }()
			p.await("the third turn", func() bool { return p.promptOfTurn("3") != "" })
		default:
			out, err := p.command("sh", "-ec", text).CombinedOutput()
			if printed += string(out); err != nil {
				p.t.Fatalf("%s\n%s", text, out)
			}
		}
	}
	return printed
}

func (p *project) promptOfTurn(number string) string {
	prompt, _ := os.ReadFile(filepath.Join(p.home, "prompt-"+number))
	return string(prompt)
}

func TestTheGuide(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("../home/agent.sh", guideAgent)
	p.write("../home/.config/docsync/config.toml", "[agents.claude]\nkind = 'command'\ncommand = ['sh', '"+p.home+"/agent.sh']\n")
	p.write("Makefile", "CACHE = off\nall:\n")
	p.commitAll()

	printed := p.followGuide()

	p.expectOnce(printed, "+CACHE = on")
	p.expectOnce(p.promptOfTurn("3"), "CACHE = off")
	p.wantCount(p.promptOfTurn("3"), "Then turn it on.", 0)
	p.expectOnce(p.git("show", "main:Makefile"), "CACHE = on")
	p.expectOnce(p.git("show", "main:plan.archive.md"), "❯ Why is the build slow?", "Answer 1.", "\nSince when?", "Answer 2.", "Answer 3.")
	p.expectOnce(p.git("show", "main:plan.md"), "❯ Then turn it on.", "Answer 4.", "❯ How large is the cache?", "Answer 6.", "❯ Who clears it?", "Answer 7.")
	p.expectOnce(p.git("show", "refs/docsync/conversations:plan.md"), "❯ Is anything left to do?", "Answer 8.")
	p.wantCount(p.git("log", "--oneline", "main"), "\n", 2)
}
