//go:build unix

package changes_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"docsync/internal/changes"
	"docsync/internal/edit"
	"docsync/ipc"
)

var seeds = flag.Int("seeds", 0, "how many seeds to play (default 300, or 12 with -short)")

// A story is the person and an agent editing the same few files. Each line that either writes is unique, and says who wrote it.
// Between those stand lines that are all alike, as in code.
type story struct {
	*shop
	random *rand.Rand
	names  []string
}

func (s *story) pick() string { return s.names[s.random.IntN(len(s.names))] }

func (s *story) lines(name string) []string { return slices.Collect(strings.Lines(s.Read(name))) }

func (s *story) line(author, name string) string {
	if strings.HasPrefix(name, "dos") {
		return author + " " + s.next() + ";\r\n"
	}
	return author + " " + s.next() + ";\n"
}

func (s *story) exists(name string) bool {
	_, err := os.Stat(s.Path(name))
	return err == nil
}

// rewrite inserts, replaces or deletes a line. It returns the file's text, and the piece that has changed with a line or two around it.
func (s *story) rewrite(author, name string) (text, old, replacement string) {
	lines := s.lines(name)
	start := s.random.IntN(len(lines) + 1)
	end := min(len(lines), start+s.random.IntN(2))
	added := s.line(author, name)
	if end > start && s.random.IntN(3) == 0 {
		added = ""
	}
	join := func(from, to int) string { return strings.Join(lines[max(0, from):min(to, len(lines))], "") }
	return join(0, start) + added + join(end, len(lines)), join(start-1, end+1), join(start-1, start) + added + join(end, end+1)
}

func (s *story) personActs() {
	name := s.pick()
	switch s.random.IntN(12) {
	case 0:
		os.Remove(s.Path(name))
	case 1:
		s.Git("add", "-A")
	default:
		text, _, _ := s.rewrite("person", name)
		s.Write(name, text)
	}
}

func (s *story) agentActs() {
	name := s.pick()
	text, old, replacement := s.rewrite("agent", name)
	switch way := s.random.IntN(14); {
	case way == 0 && s.exists(name):
		s.Check(os.Remove(s.Path(name)))
		s.report(name, edit.Delete{})
		return
	case way == 1: // by a shell command
	case !s.exists(name), way == 2 && s.existedBefore(name): // Nothing tells an overwrite of a file that the person has just made.
		s.report(name, edit.Write(text))
	case way == 3:
		s.report(name, replacing(s.Read(name), text))
	case way == 4:
		s.report(name, edit.Hunks{{Old: old, New: replacement}})
	default:
		s.report(name, replacing(strings.ReplaceAll(old, "\r", ""), strings.ReplaceAll(replacement, "\r", "")))
	}
	s.Write(name, text)
}

func (s *story) existedBefore(name string) bool { return s.exists("../before/" + name) }

// linesOf lists an author's lines, each with its file.
func (s *story) linesOf(author string) (found []string) {
	for _, name := range s.names {
		for _, line := range s.lines(name) {
			if strings.HasPrefix(line, author+" ") {
				found = append(found, name+": "+line)
			}
		}
	}
	return found
}

// play returns how the undo ended.
func (s *story) play() string {
	for _, name := range s.names[:4] {
		var text strings.Builder
		for range 12 {
			text.WriteString(s.line("person", name) + strings.Repeat("}\n", s.random.IntN(3)))
		}
		s.Write(name, text.String())
	}
	s.sh("commit")
	for range s.random.IntN(5) {
		s.personActs()
	}
	s.sh("mkdir ../before; cp -r ./* ../before || true")
	s.begin()
	for range 1 + s.random.IntN(5) {
		if s.random.IntN(5) == 0 {
			s.personActs()
		}
		s.agentActs()
	}
	s.end()
	for range s.random.IntN(5) {
		s.personActs()
	}

	persons, whole := s.linesOf("person"), s.picture(".")
	outcome, request := "undone", changes.Request{}
	err := s.undo(request)
	if refusal := ipc.AsError(err); refusal != nil && refusal.Code == "unattributed" {
		s.wantPicture(".", whole)
		// What is listed as the agent's has to be as safe by itself.
		for _, c := range s.show().Changes {
			if c.By == "agent" {
				request.Paths = append(request.Paths, c.Path)
			}
		}
		if len(request.Paths) == 0 {
			return "unattributed"
		}
		outcome, err = "undone in part", s.undo(request)
	}
	if err != nil {
		s.wantPicture(".", whole)
		return ipc.AsError(err).Code
	}

	left := s.linesOf("person")
	for _, line := range persons {
		if n := len(slices.DeleteFunc(slices.Clone(left), func(other string) bool { return other != line })); n != 1 {
			s.T.Fatalf("the person's line %q is there %d times", line, n)
		}
	}
	shown := s.show().Changes
	for _, c := range shown {
		if c.Undone != (c.By == "agent") || c.Undone && strings.Contains(s.Read(c.Path), "agent ") {
			s.T.Fatalf("%+v is left as:\n%s", c, s.Read(c.Path))
		}
	}
	if len(shown) > 0 {
		s.Check(s.redo())
	}
	s.wantPicture(".", whole)
	return outcome
}

func TestUndoKeepsThePersonsLines(t *testing.T) {
	t.Parallel()
	count := *seeds
	if count == 0 && testing.Short() {
		count = 12
	} else if count == 0 {
		count = 300
	}
	outcomes, played := map[string]int{}, 0
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := &story{newShop(t, ""), rand.New(rand.NewPCG(uint64(seed), 0)), []string{"a", "b", "d/c", "dos", "new", "e/new"}}
			outcomes[s.play()]++
			played++
		})
	}
	t.Log(outcomes)
	for _, outcome := range []string{"undone", "undone in part", "conflict"} {
		if played == count && outcomes[outcome] == 0 {
			t.Errorf("no seed ended as %q", outcome)
		}
	}
	if outcomes["undone"]+outcomes["undone in part"]+outcomes["conflict"]+outcomes["unattributed"] != played {
		t.Errorf("an undo has failed: %v", outcomes)
	}
}
