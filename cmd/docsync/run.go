package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"docsync/internal/process"
	"docsync/internal/words"
	"docsync/ipc"
)

// follow makes a request that runs an agent, and shows its progress. Ctrl-C cancels the turn.
func follow(ctx context.Context, in *invocation, result any) error {
	file := in.tree.Path(in.params.Path)
	s := &screen{ctx: ctx, file: file, since: time.Now(), lineStart: true, opened: make(chan struct{}),
		tty: term.IsTerminal(int(os.Stderr.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) && enableEscapes(os.Stderr)}
	in.handle = s.handle
	interrupt := make(chan os.Signal, 1)
	signal.Notify(interrupt, os.Interrupt)
	defer signal.Stop(interrupt)
	done := make(chan error, 1)
	go func() { done <- in.call(ctx, in.Method, in.params, result) }()
	var cancel <-chan struct{}
	for tick := time.Tick(time.Second); ; {
		select {
		case err := <-done:
			s.update(func() {
				s.endLine()
				if in.params.Worktree != "" && s.file != file {
					subject = s.file
				}
			})
			return err
		case <-tick:
			s.update(s.showSilence)
		case <-interrupt:
			signal.Stop(interrupt)
			cancel = s.opened // there may be no turn to cancel yet
			s.update(func() {
				s.endLine()
				if s.turn == "" {
					fmt.Fprintln(os.Stderr, "docsync: the turn is cancelled as soon as it opens; Ctrl-C again leaves it to go on")
				}
			})
		case <-cancel:
			cancel = nil
			if err := s.ask("cancel", ipc.Params{}); err != nil {
				return err
			}
		}
	}
}

// A screen shows the stream on standard output, and all else on standard error.
type screen struct {
	ctx    context.Context
	tty    bool
	opened chan struct{} // closed once the turn is known

	mu        sync.Mutex
	file      string
	turn      string
	since     time.Time // the agent's last output
	activity  string
	work      ipc.Work
	request   *ipc.Permission
	lineStart bool
	ticking   bool // the line of silence is showing
	reading   sync.Once
}

func (s *screen) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ticking {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		s.ticking = false
	}
	change()
}

func (s *screen) endLine() {
	if !s.lineStart {
		fmt.Println()
	}
	s.lineStart = true
}

func (s *screen) showSilence() {
	if silence := time.Since(s.since).Round(time.Second); s.tty && s.request == nil && silence >= 2*time.Second {
		s.endLine()
		fmt.Fprintf(os.Stderr, "%.79s", fmt.Sprintf("[%s since the last output] %s", silence, s.doing()))
		s.ticking = true
	}
}

// doing is the activity, after how full the context is.
func (s *screen) doing() string {
	return process.OneLine(strings.Trim(words.Work(ipc.Work{Usage: s.work.Usage})+", "+s.activity, ", "))
}

// showWork prints a notice, and the plan whenever it changes.
func (s *screen) showWork(p ipc.Progress) {
	var lines []string
	if p.Notice != "" {
		lines = append(lines, "! "+p.Notice)
	}
	if p.Work != nil && !slices.Equal(p.Work.Plan, s.work.Plan) {
		lines = append(lines, words.Plan(p.Work.Plan)...)
	}
	s.work = *cmp.Or(p.Work, &s.work)
	for _, line := range lines {
		s.endLine()
		fmt.Fprintln(os.Stderr, process.OneLine(line))
	}
}

func (s *screen) handle(_ context.Context, _ *ipc.Conn, method string, params json.RawMessage) (any, error) {
	var p ipc.Progress
	if method != "turn/progress" || json.Unmarshal(params, &p) != nil {
		return nil, ipc.UnknownMethod(method)
	}
	s.update(func() {
		asked := p.Permission != nil && (s.request == nil || s.request.ID != p.Permission.ID)
		if s.turn == "" && p.Turn != "" {
			close(s.opened)
		}
		s.since, s.file, s.turn, s.request = time.Now(), p.File, cmp.Or(p.Turn, s.turn), p.Permission
		if text := process.Clean(p.Text); text != "" && !asJSON {
			printText(text)
			s.lineStart, s.activity = strings.HasSuffix(text, "\n"), ""
		}
		if p.Restart || p.Activity != "" || asked {
			s.endLine()
		}
		if !asJSON {
			s.showWork(p)
		}
		if p.Activity != "" && p.Activity != s.activity && !asJSON {
			s.activity = process.Printable(p.Activity)
			fmt.Fprintln(os.Stderr, "·", s.doing())
		}
		if asked {
			fmt.Fprint(os.Stderr, process.Printable(describePermission(p.Permission, p.File)))
			if term.IsTerminal(int(os.Stdin.Fd())) {
				fmt.Fprint(os.Stderr, "Type a number, or n to deny: ")
				s.reading.Do(func() { go s.readAnswers() })
			}
		}
	})
	return nil, nil
}

func describePermission(p *ipc.Permission, file string) string {
	text := "The agent asks: " + p.Title + "\n" + p.Detail + "\n"
	for n, o := range p.Options {
		text += fmt.Sprintf("  %d. %s: docsync approve %s --request %s %s\n", n+1, o.Name, shellWord(file), p.ID, "--option="+process.Quote(o.ID))
	}
	return text
}

func (s *screen) readAnswers() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request *ipc.Permission
		s.update(func() { request = s.request })
		if request == nil {
			continue
		}
		answer, p := strings.TrimSpace(lines.Text()), ipc.Params{Request: request.ID}
		if n, _ := strconv.Atoi(answer); n >= 1 && n <= len(request.Options) {
			p.Option = request.Options[n-1].ID
		} else if answer == "n" {
			p.Deny = true
		} else {
			continue
		}
		if err := s.ask("approve", p); err != nil {
			warn([]ipc.Warning{{Message: err.Error()}})
		}
	}
}

// ask makes a second request about the document, which may be in a new work tree.
func (s *screen) ask(command string, p ipc.Params) error {
	var file string
	s.update(func() { file, p.Turn = s.file, s.turn })
	c, name, err := clientFor(s.ctx, file)
	if err != nil {
		return err
	}
	defer c.close()
	p.Path = name
	return c.call(s.ctx, methodFor(command), p, nil)
}
