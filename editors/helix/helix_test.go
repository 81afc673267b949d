//go:build editors && unix

package helix_test

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"

	"docsync/editors/scenarios"
)

func conversation(status, exchange string) string {
	return "---\nagent_doc_session: " + uuid.NewString() + "\n---\n<!-- agent:status -->\n" + status + "<!-- /agent:status -->\n" +
		"<!-- agent:exchange -->\n" + exchange + "<!-- /agent:exchange -->\n"
}

func (d *driver) begin(t *testing.T, name, text string) (path string) {
	path = filepath.Join(d.place.Repo, name)
	need(t, os.WriteFile(path, []byte(text), 0o600))
	need(t, d.Open(path))
	need(t, d.until("Helix to attach", func() bool {
		return regexp.MustCompile(`"editor": *true`).MatchString(d.place.Run(t, "docsync", "status", path, "--json"))
	}))
	return path
}

func (d *driver) holds(t *testing.T, path, part string) {
	t.Helper()
	if err := d.until("the buffer to hold "+part, func() bool { text, _ := d.Text(path); return strings.Contains(text, part) }); err != nil {
		t.Fatal(err, "\n", d.capture())
	}
}

// Helix takes back all changes since it asked for completions, when one is accepted.
func acceptingACompletionKeepsWhatHasStreamed(t *testing.T, d *driver) {
	need(t, os.WriteFile(filepath.Join(d.place.Repo, "wombat.txt"), nil, 0o600))
	path := d.begin(t, "completion.md", conversation("", "Why?\n\n\n"))
	need(t, d.GoTo(8))
	d.place.Run(t, "docsync", "preflight", path)
	respond := d.place.Command("docsync", "respond", path, "--stream", "--wait", "20s")
	input, err := respond.StdinPipe()
	need(t, err)
	need(t, respond.Start())
	defer func() { _ = respond.Process.Kill() }()
	say := func(text string) {
		_, err := io.WriteString(input, text)
		need(t, err)
		d.holds(t, path, text)
	}
	say("### Re: why\n\nOne.\n")
	need(t, d.Type("See @womb"))
	need(t, d.Press(scenarios.Complete))
	need(t, d.untilScreen("wombat.txt"))
	say("Two.\nThree.\n")
	need(t, d.Choose("wombat.txt"))
	need(t, d.Type(" now"))
	say("Four.\n")
	need(t, input.Close())
	need(t, respond.Wait())
	d.holds(t, path, "\n\nOne.\nTwo.\nThree.\nFour.\n")
	d.holds(t, path, "\nSee @wombat.txt now\n")
}

func editsLandExactlyInOddFiles(t *testing.T, d *driver) {
	const before, after = "😀👨‍👩‍👧 字 old é", "😀👨‍👩‍👧 字 new é"
	text := func() string { return conversation(before+"\n", "") }
	for name, text := range map[string]string{
		"marked.md":    "\uFEFF" + strings.ReplaceAll(text(), "\n", "\r\n"),
		"mixed.md":     strings.Replace(text(), "---\n<!--", "---\nA\r\n\n<!--", 1),
		"separated.md": strings.Replace(text(), "---\n<!--", "---\nA\rB\u2028C\fD\u0085E\n\n<!--", 1),
		"no-end.md":    strings.TrimSuffix(text(), "\n"),
	} {
		path := d.begin(t, name, text)
		d.place.Run(t, "docsync", "patch", path, "status", after, "--wait", "20s")
		d.holds(t, path, "-->\n"+after+"\n<!--")
		if saved, _ := os.ReadFile(path); string(saved) != strings.Replace(text, before, after, 1) {
			t.Errorf("%s was %q, and is %q", name, text, saved)
		}
	}
}

func installingKeepsTheDefaultServers(t *testing.T, d *driver) {
	run := func(home, program string, args ...string) string {
		cmd := d.place.Command(program, args...)
		cmd.Env = []string{"HOME=" + home, "PATH=" + d.place.Bin}
		out, err := cmd.CombinedOutput()
		need(t, err)
		return string(out)
	}
	home := t.TempDir()
	before := run(home, "hx", "--health", "markdown")
	run(home, "docsync", "install", "helix")
	after := run(home, "hx", "--health", "markdown")
	ours := regexp.MustCompile(`(?m)^.*✓.* docsync: .*\n`)
	if !ours.MatchString(after) || ours.ReplaceAllString(after, "") != before {
		t.Errorf("Helix had\n%s\nand has\n%s", before, after)
	}
}
