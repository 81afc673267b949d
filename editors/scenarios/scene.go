//go:build editors && unix

package scenarios

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"docsync/ipc"
)

const patience = 30 * time.Second

// A scene is one scenario's view of the editor and of its document. Its methods fail the test themselves.
type scene struct {
	t      *testing.T
	place  *Place
	editor Driver
	path   string // the document
	front  string // its frontmatter
	eol    string // its line end in the file
}

func newScene(t *testing.T, place *Place, editor Driver, name string) *scene {
	front := "---\nagent_doc_session: " + uuid.NewString() + "\nagent_doc_format: template\n---\n\n"
	return &scene{t: t, place: place, editor: editor, path: filepath.Join(place.Repo, name), front: front, eol: "\n"}
}

// inCRLF has a scenario played on a file with "\r\n".
func inCRLF(play func(*scene)) func(*scene) {
	return func(s *scene) {
		s.eol = "\r\n"
		play(s)
	}
}

// saved returns the file that has a body.
func (s *scene) saved(body string) string { return strings.ReplaceAll(s.front+body, "\n", s.eol) }

// end leaves the editor and the daemon as the next scenario expects them.
func (s *scene) end() {
	if s.t.Failed() {
		screen, _ := s.editor.Screen()
		text, _ := s.editor.Text(s.path)
		log, _ := s.place.Command("docsync", "log", s.path).CombinedOutput()
		s.t.Logf("the screen:\n%s\nthe document:\n%.1500s\nthe log:\n%s", screen, text, log[max(0, len(log)-1500):])
		_ = s.place.Command("docsync", "cancel", s.path).Run()
	}
	need(s.t, s.editor.Reset())
	for len(s.place.agents.turns) > 0 {
		s.t.Errorf("an agent was started that no one expected: %s", (<-s.place.agents.turns).prompt)
	}
}

// until waits for a check to find nothing wrong.
func (s *scene) until(check func() error) {
	s.t.Helper()
	poll := time.NewTicker(15 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(patience); ; <-poll.C {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatal(err)
		}
	}
}

// await waits until what look returns is acceptable, and returns it.
func await[T any](s *scene, what string, look func() (T, error), acceptable func(T) bool) (seen T) {
	s.t.Helper()
	s.until(func() (err error) {
		seen, err = look()
		if err == nil && !acceptable(seen) {
			err = fmt.Errorf("gave up waiting for %s; there is %.2000v", what, seen)
		}
		return err
	})
	return seen
}

// put writes a file of the repository, commits it, and returns its path.
func (s *scene) put(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.place.Repo, name)
	write(s.t, path, text)
	s.place.Run(s.t, "git", "add", name)
	s.place.Run(s.t, "git", "commit", "-qm", "Add "+name, name)
	return path
}

// begin opens a committed document with a body, and waits until the daemon has its buffer.
func (s *scene) begin(body string) {
	s.t.Helper()
	s.put(filepath.Base(s.path), s.saved(body))
	s.open(s.path)
	s.attached()
}

func (s *scene) attached() {
	s.t.Helper()
	await(s, "the editor to attach", s.status, func(status ipc.Status) bool { return status.Editor })
}

func (s *scene) open(path string) {
	s.t.Helper()
	need(s.t, s.editor.Open(path))
}

func (s *scene) write(text string) {
	s.t.Helper()
	need(s.t, s.editor.Type(text))
}

func (s *scene) press(key Key) {
	s.t.Helper()
	need(s.t, s.editor.Press(key))
}

func (s *scene) do(command Command) {
	s.t.Helper()
	need(s.t, s.editor.Do(command, ""))
}

// lineOf returns the number of the document's first line that contains a text, once there is one.
func (s *scene) lineOf(text string) int {
	s.t.Helper()
	return slices.IndexFunc(strings.Split(s.holds(text), "\n"), func(line string) bool { return strings.Contains(line, text) })
}

func (s *scene) goTo(text string) {
	s.t.Helper()
	need(s.t, s.editor.GoTo(s.lineOf(text)))
}

// choose waits for an item to be offered, and takes it.
func (s *scene) choose(label string) {
	s.t.Helper()
	s.offered(label)
	need(s.t, s.editor.Choose(label))
}

func (s *scene) offered(label string) []string {
	s.t.Helper()
	return await(s, "the offer of "+label, s.editor.Offered, func(labels []string) bool {
		return strings.Contains(strings.Join(labels, "\n"), label)
	})
}

// agent waits for an agent to be sent a prompt.
func (s *scene) agent() *turn {
	s.t.Helper()
	select {
	case turn := <-s.place.agents.turns:
		return turn
	case <-time.After(patience):
		s.t.Fatal("no agent was started")
		return nil
	}
}

// run presses the run key at the end of the prompt "Why?".
func (s *scene) run() *turn {
	s.t.Helper()
	s.goTo("Why?")
	s.do(Run)
	return s.agent()
}

func (s *scene) text() (string, error) { return s.editor.Text(s.path) }

// holds waits for a text in the document, and returns the document.
func (s *scene) holds(part string) string {
	s.t.Helper()
	return await(s, "the document to hold "+part, s.text, func(text string) bool { return strings.Contains(text, part) })
}

// becomes waits for the document to have exactly this body.
func (s *scene) becomes(body string) {
	s.t.Helper()
	s.until(func() error {
		text, err := s.text()
		if err != nil {
			return err
		}
		return compare("the document", text, s.front+body)
	})
}

func (s *scene) sees(text string) string {
	s.t.Helper()
	return await(s, "the screen to show "+text, s.editor.Screen, func(screen string) bool { return shows(screen, text) })
}

func (s *scene) noLongerSees(text string) {
	s.t.Helper()
	await(s, "the screen to lose "+text, s.editor.Screen, func(screen string) bool { return !shows(screen, text) })
}

func (s *scene) status() (ipc.Status, error) {
	out, err := s.place.Command("docsync", "status", s.path, "--json").Output()
	var result ipc.StatusResult
	if err != nil || json.Unmarshal(out, &result) != nil || len(result.Documents) != 1 {
		return ipc.Status{}, fmt.Errorf("status says %s", out)
	}
	return result.Documents[0], nil
}

// rests waits until no turn is under way.
func (s *scene) rests() {
	s.t.Helper()
	await(s, "the turn to end", s.status, func(status ipc.Status) bool { return status.State == "idle" && status.Agent == "" })
}

// committed waits for a text in the document's last commit and for the turn's end, and returns what was committed.
func (s *scene) committed(part string) string {
	s.t.Helper()
	head := func() (string, error) {
		out, err := s.place.Command("git", "show", "HEAD:"+filepath.Base(s.path)).Output()
		return string(out), err
	}
	text := await(s, "a commit with "+part, head, func(text string) bool { return strings.Contains(text, part) })
	s.rests()
	return text
}

// fileBecomes waits for a file on disk to have a text.
func (s *scene) fileBecomes(path, want string) {
	s.t.Helper()
	s.until(func() error {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return compare(filepath.Base(path), string(data), want)
	})
}
