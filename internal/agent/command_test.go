//go:build unix

package agent

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"docsync/internal/process"
)

func TestCommandGetsThePrompt(t *testing.T) {
	r := request(t, shell("cat"))
	r.Brief.Document += "````\nfenced\n````\n"
	r.Resume.ID = "means nothing to a command"
	got := observe(t.Context(), r, Observer{})
	must(t, got.err)
	wantWords(t, got.text, `"plan.md"`, "### Re: ", "<!-- patch:NAME -->", "- status: ", "Do not edit",
		"`````markdown\n# The whole plan\n", "❯ Why so slow?\n")
}

func TestCommandGetsItsSettingsAndOnlyTheCallersEnvironment(t *testing.T) {
	t.Setenv("OURS", "leaked")
	r := request(t, Spec{Kind: "command", Command: []string{"mine", "--model={model}", "{mode}"}, Model: "$(big) {mode}", Mode: "plan", Cwd: "sub"})
	bin := t.TempDir()
	install(t, bin, "mine", `echo "$1|$2|$THEIRS|$OURS|$PWD"`)
	r.Env = []string{"PATH=" + bin, "THEIRS=passed"}
	wantError(t, observe(t.Context(), r, Observer{}).err, "bad_settings", "sub does not exist")

	must(t, os.Mkdir(filepath.Join(r.Root, "sub"), 0o700))
	observe(t.Context(), r, Observer{}).wantAnswer(t, "--model=$(big) {mode}|plan|passed||"+r.Root+"/sub\n")
}

func TestCommandStreams(t *testing.T) {
	r := request(t, shell(`printf 'one \033[3'; read -r _ <next; printf '1m\342\235'; printf '\257 \377\033]0;title\007two\r\n'`))
	next := filepath.Join(r.Root, "next")
	must(t, syscall.Mkfifo(next, 0o600))
	observe(t.Context(), r, Observer{Text: func(s string) {
		if s == "one " {
			must(t, os.WriteFile(next, []byte("\n"), 0o600))
		}
	}}).wantAnswer(t, "one ❯ \uFFFDtwo\n")
}

func TestBadCommandsLeaveNoProcess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, timeout string
		cancel          bool
		code, text      string
		words           []string
	}{
		"never reads its input": {script: "echo done", text: "done\n"},
		"leaves a child":        {script: "sleep 60 & echo done", text: "done\n"},
		"leaves a stubborn one": {script: "trap '' TERM; sleep 60 >/dev/null 2>&1 & echo done", text: "done\n"},
		"dies midway":           {script: `echo half; printf '\033[31mquota\377\n' >&2; exit 3`, code: "agent_failed", text: "half\n", words: []string{"status 3", "\nquota\uFFFD"}},
		"is killed":             {script: "sleep 60 & echo half; kill -9 $$", code: "agent_failed", text: "half\n", words: []string{"killed"}},
		"says nothing":          {script: `printf ' \n\033[0m'; echo log in >&2`, code: "empty_response", text: " \n", words: []string{"log in"}},
		"floods":                {script: "yes", code: "too_large"},
		"floods with escapes":   {script: `yes "$(printf '\033[0m')" | tr -d '\n'`, code: "too_large"},
		"floods its errors":     {script: "yes noise | head -n 500000 >&2; echo last words >&2; exit 1", code: "agent_failed", words: []string{"output:\nnoise\n", "last words"}},
		"hangs":                 {script: "sleep 60 & wait", timeout: "2s", code: "agent_timeout", words: []string{"2s"}},
		"hangs with no output":  {script: "exec >&- 2>&-; sleep 60", timeout: "2s", code: "agent_timeout"},
		"ignores a cancel":      {script: "trap '' TERM; sleep 60 & echo half; wait", cancel: true, code: "cancelled", text: "half\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := request(t, shell(holdAlive+c.script))
			r.Spec.Timeout, r.Limit = c.timeout, 100_000
			r.Brief.Document = strings.Repeat("more than a pipe holds\n", 50_000)
			wantAllGone := watchProcesses(t, r.Root)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var o Observer
			if c.cancel {
				o.Text = func(string) { cancel() }
			}
			got := observe(ctx, r, o)
			wantAllGone()
			if c.code == "" {
				must(t, got.err)
			} else {
				wantError(t, got.err, c.code, c.words...)
			}
			if c.code != "too_large" && got.text != c.text || len(got.text) > r.Limit {
				t.Errorf("streamed %.100q, want %q", got.text, c.text)
			}
			if errors.Is(got.err, context.Canceled) != c.cancel || got.err != nil && len(got.err.Error()) > 3000 {
				t.Errorf("got %v", got.err)
			}
		})
	}
}

func TestCancelLetsTheAgentCleanUp(t *testing.T) {
	r := request(t, shell("trap 'echo >cleaned; exit' TERM; echo ready; while :; do :; done"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	wantError(t, observe(ctx, r, Observer{Text: func(string) { cancel() }}).err, "cancelled")
	_, err := os.Stat(filepath.Join(r.Root, "cleaned"))
	must(t, err)
}

func TestChildOutsideTheGroupCannotHoldTheTurn(t *testing.T) {
	t.Parallel()
	need(t, "bash")
	// With job control on, a background job gets a group of its own.
	// This one goes on writing until the pipe is closed on it.
	r := request(t, Spec{Kind: "command", Command: []string{"bash", "-c", holdAlive + "echo done; set -m; while echo; do sleep 0.1; done &"}})
	wantAllGone := watchProcesses(t, r.Root)
	got := observe(t.Context(), r, Observer{})
	must(t, got.err)
	wantWords(t, got.text, "done")
	wantAllGone()
}

func TestKilledCallerLeavesNoProcess(t *testing.T) {
	t.Parallel()
	// The prompt comes after the guard is set, so reading it rules out that race.
	caller := exec.Command(self(), "caller", holdAlive+"cat >/dev/null; trap '' TERM; sleep 60 & echo ready; wait")
	caller.Dir, caller.Env = t.TempDir(), environment(t)
	wantAllGone := watchProcesses(t, caller.Dir)
	out, err := caller.StdoutPipe()
	must(t, err)
	must(t, caller.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, errors.Join(err, caller.Process.Kill()))
	_ = caller.Wait()
	wantAllGone()
}

func TestInstructionQuotesThePath(t *testing.T) {
	need(t, "bash")
	for _, path := range []string{"plan.md", "my plan.md", "it's $(touch x) `touch x`; \\ !.md", "a\nb\x1b[201~'\xff.md", "-rf.md", "❯.md", "a @.env b.md", "\n @b.md"} {
		line := Instruction(path, "t1")
		if strings.Contains(line, " @") {
			t.Errorf("an agent would take this for a mention: %s", line)
		}
		if process.Clean(line) != line || strings.Contains(line, "\n") {
			t.Errorf("not one clean line: %q", line)
		}
		// A shell that reads the line sees one command, with the path as one word.
		bash := exec.Command("bash", "-c", `Please() { printf '<%s>' "$@"; }; `+line)
		bash.Dir = t.TempDir()
		out, err := bash.CombinedOutput()
		must(t, err)
		if path[0] == '-' {
			path = "./" + path
		}
		wantWords(t, string(out), "<preflight><"+path+">", "<respond><"+path+"><--turn><t1>", "<names.>")
	}
}
