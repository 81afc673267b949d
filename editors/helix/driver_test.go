//go:build editors && unix

package helix_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"docsync/editors/scenarios"
	"docsync/internal/helix"
	"docsync/internal/testing/witness"
)

// Keys, as a terminal sends them. The long form of Escape cannot be taken for the Alt of the key after it.
const (
	escape   = "\x1b[27u"
	enter    = "\r"
	altEnter = "\x1b[13;3u"
	ping     = "\x1b[24~" // F12
	ctrlN    = "\x0e"
	ctrlX    = "\x18"
)

// A driver works Helix in a terminal of 200 by 50, which is tmux's.
type driver struct {
	place     *scenarios.Place
	witness   *witness.Witness
	socket    string
	inserting bool
	logStart  int  // the log's size at the last Reset
	approving bool // the last command was Approve
	completes bool // the last key asked for completions
}

// start gives the person the settings that `install helix` writes and suggests, and a key for the witness.
func start(t *testing.T, place *scenarios.Place) *driver {
	place.Provide(t, "hx", "tmux")
	self, err := os.Executable()
	need(t, err)
	d := &driver{place: place, witness: witness.New(t)}
	const pingKey = "F12 = ':lsp-workspace-command ping'\n"
	folder := filepath.Join(place.Home, ".config/helix")
	need(t, os.MkdirAll(folder, 0o700))
	need(t, os.WriteFile(filepath.Join(folder, "languages.toml"), []byte(languages(self, d.witness.Arguments())), 0o600))
	need(t, os.WriteFile(filepath.Join(folder, "config.toml"), []byte(helix.Suggested+pingKey+"[keys.normal]\n"+pingKey), 0o600))
	place.Run(t, "docsync", "install", "helix")

	sockets, err := os.MkdirTemp("", "hx") // a socket's path must be short
	need(t, err)
	d.socket = filepath.Join(sockets, "tmux")
	_, err = d.tmux("-u", "-f", os.DevNull, "new-session", "-d", "-x", "200", "-y", "50", "hx", "-v", "--log", d.log())
	need(t, err)
	t.Cleanup(func() {
		_ = d.command("quit-all!") // it may have gone
		if d.until("Helix to quit", func() bool { _, err := d.tmux("has-session"); return err != nil }) != nil {
			_, _ = d.tmux("kill-server")
		}
		os.RemoveAll(sockets)
	})
	need(t, d.untilScreen("[scratch]"))
	return d
}

// languages is the person's languages.toml before `docsync install helix`.
func languages(program string, arguments []string) string {
	return fmt.Sprintf(`[language-server.witness]
command = %q
args = [%q, %q]

[[language]]
name = "markdown"
language-servers = ["witness"]

[[language]]
name = "text"
scope = "text.plain"
file-types = ["txt"]
language-servers = ["witness"]
`, program, arguments[0], arguments[1])
}

func (d *driver) log() string { return filepath.Join(d.place.Home, "helix.log") }

func (d *driver) tmux(args ...string) (string, error) {
	out, err := d.place.Command("tmux", append([]string{"-S", d.socket}, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("tmux %s: %w: %s", args[0], err, out)
	}
	return string(out), nil
}

func (d *driver) until(what string, condition func() bool) error {
	for deadline := time.Now().Add(20 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("gave up waiting for " + what)
		}
	}
	return nil
}

func (d *driver) capture() string {
	screen, _ := d.tmux("capture-pane", "-p") // a Helix that has gone shows nothing
	return screen
}

func (d *driver) untilScreen(text string) error {
	return d.until("the screen to show "+text, func() bool { return strings.Contains(d.capture(), text) })
}

// send writes keys to the terminal. Helix takes them in order, some time later.
func (d *driver) send(keys string) error {
	d.completes = false
	args := []string{"send-keys", "-H"}
	for _, b := range []byte(keys) {
		args = append(args, strconv.FormatInt(int64(b), 16))
	}
	_, err := d.tmux(args...)
	return err
}

// sendAndWait returns once the witness has heard of all that the keys did.
func (d *driver) sendAndWait(keys string) error {
	_, before := d.witness.Counts()
	if err := d.send(keys + ping); err != nil {
		return err
	}
	return d.until("Helix to take the keys", func() bool { _, pings := d.witness.Counts(); return pings > before })
}

// normal returns the keys that lead to normal mode. The first closes a menu.
func (d *driver) normal() string {
	d.inserting = false
	return escape + escape
}

// insert returns the key that leads to insert mode, if any is needed. The scenarios only type at the end of a line.
func (d *driver) insert() string {
	if d.inserting {
		return ""
	}
	keys := d.normal() + "A"
	d.inserting = true
	return keys
}

// command pastes its line, since Helix would look for completions after each key.
func (d *driver) command(line string) error {
	return d.send(d.normal() + ":\x1b[200~" + line + "\x1b[201~" + enter)
}

func (d *driver) Reset() error {
	if err := d.command("buffer-close-all!"); err != nil {
		return err
	}
	err := d.until("the files to close", func() bool { open, _ := d.witness.Counts(); return open == 0 })
	log, _ := os.ReadFile(d.log())
	d.logStart, d.approving = len(log), false
	return err
}

func (d *driver) shown() string {
	at, _ := d.Cursor() // no file may show
	return at.Path
}

// show goes through the buffers, since `:open` would put the cursor at the top.
func (d *driver) show(path string) error {
	for current := d.shown(); current != path; current = d.shown() {
		if err := d.send(d.normal() + "gn"); err != nil {
			return err
		}
		if err := d.until("the next buffer", func() bool { return d.shown() != current }); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) Open(path string) error {
	if _, err := d.witness.Text(path); err == nil {
		return d.show(path)
	}
	if err := d.command("open " + path); err != nil {
		return err
	}
	isHeardOf := func() bool {
		_, err := d.witness.Text(path)
		// Helix starts its servers side by side, and has no command for one that is not ready.
		docsyncIsReady := filepath.Ext(path) != ".md" || d.hasLogged(`docsync -> {"jsonrpc":"2.0","method":"textDocument/didOpen"`)
		return err == nil && docsyncIsReady && d.shown() == path
	}
	if err := d.until(path+" to open", isHeardOf); err != nil {
		return err
	}
	return d.sendAndWait("")
}

func (d *driver) hasLogged(text string) bool {
	log, _ := os.ReadFile(d.log())
	return strings.Contains(string(log), text)
}

func (d *driver) Type(text string) error {
	return d.sendAndWait(d.insert() + strings.ReplaceAll(text, "\n", enter))
}

func (d *driver) Press(key scenarios.Key) error {
	switch key {
	case scenarios.UndoKey:
		return d.sendAndWait(d.normal() + "u")
	case scenarios.RedoKey:
		return d.sendAndWait(d.normal() + "U")
	case scenarios.Save:
		return d.command("write")
	case scenarios.Reload:
		return d.command("reload")
	case scenarios.Complete:
		err := d.send(d.insert() + ctrlX)
		d.completes = true
		return err
	}
	return errors.ErrUnsupported
}

func (d *driver) GoTo(line int) error {
	return d.sendAndWait(fmt.Sprintf("%s%dG", d.normal(), line+1) + d.insert())
}

var actionTitles = map[scenarios.Command]string{
	scenarios.Interrupt: "Interrupt the agent", scenarios.Retry: "Retry the last turn", scenarios.Cancel: "Cancel the turn",
	scenarios.Undo: "Undo the last turn's", scenarios.Redo: "Redo the changes",
}

func (d *driver) Do(command scenarios.Command, _ string) error {
	d.approving = command == scenarios.Approve
	switch {
	case command == scenarios.Run:
		return d.run()
	case command == scenarios.Approve:
		return nil // Offered opens the menu
	case command == scenarios.Interrupt: // a menu leaves the cursor where it is
		return errors.Join(d.Choose(actionTitles[command]), d.Type("\n\n"))
	case actionTitles[command] != "":
		return d.Choose(actionTitles[command])
	}
	return errors.ErrUnsupported
}

// run presses the run key in a conversation. In a plain file a person would look at the code actions.
func (d *driver) run() error {
	at, err := d.Cursor()
	if text, _ := d.Text(at.Path); err == nil && !strings.Contains(text, "agent_doc_session") {
		return nil
	}
	return d.sendAndWait(d.insert() + altEnter)
}

// ourItem finds an item of docsync's in the menu of code actions, and completionItem a path in that of completions.
var (
	ourItem        = regexp.MustCompile(`docsync: ((?:Run|Retry|Undo|Redo|Interrupt|Cancel|Allow|Deny|Make|Take)\b.*?)(?:  |▐|$)`)
	completionItem = regexp.MustCompile(`(\S+) +file\b`)
)

func (d *driver) items(pattern *regexp.Regexp) (labels []string) {
	for line := range strings.SplitSeq(d.capture(), "\n") {
		if match := pattern.FindStringSubmatch(line); match != nil {
			labels = append(labels, match[1])
		}
	}
	return labels
}

// openMenu opens the code actions afresh, since Helix never updates a menu.
func (d *driver) openMenu() (labels []string, err error) {
	if err := d.sendAndWait(d.normal()); err != nil {
		return nil, err
	}
	if err := d.until("the last menu to close", func() bool { return len(d.items(ourItem)) == 0 }); err != nil {
		return nil, err
	}
	if err := d.send(" a"); err != nil {
		return nil, err
	}
	isWhole := func() bool {
		labels = d.items(ourItem)
		return len(labels) > 0 && lastItem.MatchString(labels[len(labels)-1])
	}
	return labels, d.until("the code actions", isWhole)
}

// lastItem tells a whole menu from one that is half drawn.
var lastItem = regexp.MustCompile(`turn commits$|were undone$|^Cancel the turn$`)

func (d *driver) Offered() ([]string, error) {
	if d.completes {
		return d.items(completionItem), nil
	}
	labels, err := d.openMenu()
	if d.approving {
		labels = slices.DeleteFunc(labels, func(label string) bool {
			return !strings.HasPrefix(label, "Allow") && !strings.HasPrefix(label, "Deny")
		})
	}
	return labels, err
}

func (d *driver) Choose(label string) error {
	has := func(item string) bool { return strings.Contains(item, label) }
	if d.completes { // none is selected at first
		return d.sendAndWait(strings.Repeat(ctrlN, 1+slices.IndexFunc(d.items(completionItem), has)) + enter)
	}
	var place int
	isOffered := func() bool {
		labels, _ := d.openMenu()
		place = slices.IndexFunc(labels, has)
		return place >= 0
	}
	if err := d.until("the action "+label, isOffered); err != nil {
		return err
	}
	return d.sendAndWait(strings.Repeat(ctrlN, place) + enter)
}

// Agree deals with the code action that stands for a question.
func (d *driver) Agree(yes bool) error {
	var question string
	err := d.until("a question", func() bool {
		labels, _ := d.openMenu()
		n := slices.IndexFunc(labels, func(label string) bool { return strings.HasPrefix(label, "Make") || strings.HasPrefix(label, "Take") })
		if n >= 0 {
			question = labels[n]
		}
		return n >= 0
	})
	if err != nil || !yes {
		return errors.Join(err, d.sendAndWait(d.normal()))
	}
	return d.Choose(question)
}

func (d *driver) Text(path string) (string, error) {
	text, err := d.witness.Text(path)
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

var statusLine = regexp.MustCompile(`(?m)^ (?:NOR|INS|SEL) .*?(\S+\.(?:md|txt))\b.* (\d+):\d+`)

func (d *driver) Cursor() (scenarios.Position, error) {
	match := statusLine.FindStringSubmatch(d.capture())
	if match == nil {
		return scenarios.Position{}, errors.New("the status line names no file")
	}
	path := filepath.Join(d.place.Repo, match[1])
	if fromHome, isElsewhere := strings.CutPrefix(match[1], "~/"); isElsewhere {
		path = filepath.Join(d.place.Home, fromHome)
	}
	line, err := strconv.Atoi(match[2])
	return scenarios.Position{Path: path, Line: line - 1}, err
}

// Screen repeats the right edge by itself, because a diagnostic is wrapped there, beside the document's lines.
func (d *driver) Screen() (string, error) {
	screen := d.capture()
	var edge strings.Builder
	for line := range strings.Lines(screen) {
		if gap := strings.LastIndex(line, "    "); gap >= 0 {
			edge.WriteString(line[gap:])
		}
	}
	return screen + edge.String(), nil
}

// heard returns the texts of the notifications with a method that Helix has had from docsync since Reset.
// They come from its log, since Helix shows each only until the next key.
func (d *driver) heard(method string) (texts []string, err error) {
	log, err := os.ReadFile(d.log())
	for line := range strings.Lines(string(log[min(len(log), d.logStart):])) {
		_, raw, _ := strings.Cut(line, "docsync <- ")
		var message struct {
			Method string
			Params struct {
				Message string
				Value   struct{ Message string }
			}
		}
		if json.Unmarshal([]byte(raw), &message) == nil && message.Method == method {
			texts = append(texts, message.Params.Message+message.Params.Value.Message)
		}
	}
	return texts, err
}

func (d *driver) Status() (string, error) {
	reports, err := d.heard("$/progress")
	if len(reports) == 0 {
		return "", err
	}
	return reports[len(reports)-1], err
}

func (d *driver) Messages() ([]string, error) { return d.heard("window/showMessage") }

// Only scenarios that are left out need these.

func (d *driver) Select(int, int) error    { return errors.ErrUnsupported }
func (d *driver) Hint() (string, error)    { return "", errors.ErrUnsupported }
func (d *driver) Look(int) (string, error) { return "", errors.ErrUnsupported }
