//go:build peer

package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"docsync/internal/testing/agentdoc"
)

// A shared project is one in which docsync and the real agent-doc both take turns.
type shared struct {
	*project
	program string
	peerEnv []string
	// The questions up to compacted have left the document.
	asked, compacted int
}

func newShared(t *testing.T, program string) *shared {
	t.Parallel() // agent-doc spends most of a turn asleep
	s := &shared{project: newProject(t), program: program}
	confined, err := agentdoc.Confine(s.home)
	if err != nil {
		t.Fatal(err)
	}
	s.peerEnv = slices.Concat(s.env, confined)
	s.git("commit", "-q", "--allow-empty", "-m", "Start")
	t.Cleanup(func() {
		stop := s.command(program, "controller", "shutdown")
		stop.Env = s.peerEnv
		_ = stop.Run() // it fails if none was started
	})
	s.peer("", "init")
	return s
}

func (s *shared) peer(stdin string, args ...string) []byte {
	s.t.Helper()
	var complaints strings.Builder
	cmd := s.command(s.program, args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = s.peerEnv, strings.NewReader(stdin), &complaints
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("agent-doc %v: %v\n%s\n%s", args, err, &complaints, s.read("doc.md"))
	}
	return out
}

func nthQuestion(n int) string { return fmt.Sprintf("What is step %d?", n) }
func nthAnswer(n int) string   { return fmt.Sprintf("It is number %d.", n) }

// next types a question, and returns it with a response that both programs accept.
func (s *shared) next() (question, response string) {
	s.asked++
	question = nthQuestion(s.asked)
	if strings.Contains(s.read("doc.md"), closer) {
		s.ask("doc.md", question)
		return question, fmt.Sprintf("<!-- patch:exchange -->\n### Re: step %d\n\n%s\n<!-- /patch:exchange -->\n", s.asked, nthAnswer(s.asked))
	}
	s.write("doc.md", s.read("doc.md")+question+"\n")
	return question, nthAnswer(s.asked) + "\n"
}

func (s *shared) here() {
	s.t.Helper()
	question, response := s.next()
	opened := s.must("", "preflight", "doc.md")
	if !strings.HasSuffix(opened.get("prompts.0.text"), question) || opened.get("prompts.1") != "" || opened.get("warnings.0") != "" {
		s.t.Fatalf("docsync sees more or less than %q: %v\n%s", question, opened.fields, s.read("doc.md"))
	}
	s.must(response, "respond", "doc.md", "--turn", opened.get("turn"))
	s.checkHistory()
}

func (s *shared) there() {
	s.t.Helper()
	question, response := s.next()
	path := filepath.Join(s.dir, "doc.md") // its respond fails on a bare file name
	var opened struct{ Diff string }
	if err := json.Unmarshal(s.peer("", "preflight", path), &opened); err != nil || !strings.Contains(opened.Diff, question) {
		s.t.Fatalf("agent-doc does not see %q: %v\n%s", question, err, opened.Diff)
	}
	if strings.Contains(opened.Diff, "+"+nthAnswer(s.asked-1)) {
		s.t.Fatalf("agent-doc takes the last answer for new:\n%s", opened.Diff)
	}
	s.peer(response, "respond", path)
	s.checkHistory()
}

// checkHistory wants every question and answer so far, once and in order, in the file and in HEAD.
func (s *shared) checkHistory() {
	s.t.Helper()
	for where, text := range map[string]string{"the file": s.read("doc.md"), "HEAD": s.git("show", "HEAD:doc.md")} {
		exchange, _, _ := strings.Cut(text, closer) // agent-doc copies questions into components below it
		at := 0
		for n := s.compacted + 1; n <= s.asked; n++ {
			for _, line := range []string{nthQuestion(n), nthAnswer(n)} {
				if strings.Count(exchange, line) != 1 || strings.Index(exchange, line) < at {
					s.t.Fatalf("in %s, %q is lost, doubled or out of order:\n%s", where, line, text)
				}
				at = strings.Index(exchange, line)
			}
		}
	}
}

// The names are short because they go into the path of agent-doc's socket, which has room for 107 bytes.
func TestAgentDoc(t *testing.T) {
	program, err := agentdoc.Install("../../.tools")
	if err != nil {
		t.Fatal(err)
	}
	for _, mode := range []string{"template", "append"} {
		t.Run("its new "+mode+" here", func(t *testing.T) {
			s := newShared(t, program)
			s.peer("", "init", "doc.md", "--mode", mode)
			s.here()
			s.here()
		})
	}
	t.Run("its document alternates", func(t *testing.T) {
		s := newShared(t, program)
		s.peer("", "init", "doc.md", "--mode", "template")
		for range 2 {
			s.there()
			s.here()
		}
	})
	t.Run("its conversation here", func(t *testing.T) {
		s := newShared(t, program)
		s.peer("", "init", "doc.md", "--mode", "template")
		s.there()
		s.there()
		s.here()
		s.here()
	})
	t.Run("compacted there", func(t *testing.T) {
		s := newShared(t, program)
		s.must("", "new", "doc.md")
		s.here()
		s.there()
		s.peer("", "compact", filepath.Join(s.dir, "doc.md"), "--component", "exchange", "--message", "Two steps are done.", "--commit")
		if s.compacted = s.asked; strings.Contains(s.read("doc.md"), nthAnswer(1)) {
			t.Fatalf("nothing was compacted:\n%s", s.read("doc.md"))
		}
		s.here()
	})
	t.Run("compacted here", func(t *testing.T) {
		s := newShared(t, program)
		s.must("", "new", "doc.md")
		for keep := range 2 {
			s.here()
			s.here()
			s.must("", "compact", "doc.md", "--keep", fmt.Sprint(keep), "--summary", "Some steps are done.")
			s.compacted = s.asked - keep
			s.there()
			s.wantCount(s.read("doc.md"), "\nSome steps are done.\n\n[Earlier turns](doc.archive.md)\n", 1)
		}
	})
	t.Run("our new document there", func(t *testing.T) {
		s := newShared(t, program)
		s.must("", "new", "doc.md")
		s.there()
		s.there()
	})
	t.Run("our document alternates", func(t *testing.T) {
		s := newShared(t, program)
		s.must("", "new", "doc.md")
		s.must("", "hook", "install")
		for range 2 {
			s.here()
			s.there()
		}
		s.here()
	})
}
