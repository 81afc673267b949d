package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/rogpeppe/go-internal/testscript"

	"docsync/ipc"
)

// TestScenarios plays testdata/scenarios. Each starts in an empty repository
// that holds its files; testdata/scenarios/README.md lists the commands.
func TestScenarios(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/scenarios",
		Setup: func(env *testscript.Env) error {
			home, repo := filepath.Join(env.WorkDir, ".home"), filepath.Join(env.WorkDir, "repo")
			files, err := os.ReadDir(env.WorkDir)
			err = errors.Join(err, os.Mkdir(home, 0o700), os.Mkdir(repo, 0o700))
			for _, f := range files {
				if strings.HasSuffix(f.Name(), ".md") {
					err = errors.Join(err, os.Rename(filepath.Join(env.WorkDir, f.Name()), filepath.Join(repo, f.Name())))
				}
			}
			source, _ := filepath.Abs("../..")
			env.Vars, env.Cd = append(append(env.Vars, isolated(home)...), "SOURCE="+source), repo
			env.Defer(func() { stopDaemons(env.WorkDir) })
			init := exec.Command("git", "init", "-q", "-b", "main", repo)
			init.Env = env.Vars
			return errors.Join(err, init.Run())
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"git": func(ts *testscript.TestScript, neg bool, args []string) {
				expect(ts, neg, ts.Exec("git", args...) == nil, "git failed")
			},
			"exits": exits,
			"ask": func(ts *testscript.TestScript, _ bool, args []string) {
				edit(ts, false, []string{args[0], closer, args[1] + `\n` + closer})
			},
			"edit":    edit,
			"turn":    takeTurn,
			"answer":  answer,
			"field":   field,
			"keep":    func(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], lastReply(ts).get(args[1])) },
			"same":    same,
			"clean":   clean,
			"commits": commits,
			"await":   await,
			"setting": setting,
			"rpc":     rpc,
		},
	})
}

func expect(ts *testscript.TestScript, neg, ok bool, format string, args ...any) {
	if ok && neg {
		ts.Fatalf("unexpected success")
	} else if !ok && !neg {
		ts.Fatalf(format, args...)
	}
}

func lines(text string) string { return strings.ReplaceAll(text, `\n`, "\n") }

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = err.ExitCode()
	}
	expect(ts, false, strconv.Itoa(code) == args[0], "exit %d", code)
}

func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	expect(ts, false, strings.Contains(text, lines(args[1])), "no %q in:\n%s", args[1], text)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, lines(args[1]), lines(args[2]), 1)), 0o600))
}

func takeTurn(ts *testscript.TestScript, neg bool, args []string) {
	ts.Check(ts.Exec("docsync", "preflight", args[0], "--json"))
	answer(ts, neg, append([]string{"0", args[0], args[1], "--turn", lastReply(ts).get("turn")}, args[2:]...))
}

func answer(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, append([]string{args[0], "sh", "-c", `text=$1; shift; printf %s "$text" | docsync respond --json "$@"`, "-", lines(args[2]), args[1]}, args[3:]...))
}

func lastReply(ts *testscript.TestScript) (r reply) {
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &r.fields))
	return r
}

func field(ts *testscript.TestScript, neg bool, args []string) {
	value := lastReply(ts).get(args[0])
	expect(ts, neg, regexp.MustCompile(`(?s)^(`+args[1]+`)$`).MatchString(value), "%s is %q", args[0], value)
}

var boundaryID = regexp.MustCompile(`agent:boundary:[0-9a-f]{8} `)

func same(ts *testscript.TestScript, neg bool, args []string) {
	text := func(name string) string { return boundaryID.ReplaceAllString(ts.ReadFile(name), "agent:boundary:ID ") }
	got, want := text(args[0]), text(args[1])
	expect(ts, neg, got == want, "got:\n%s\nwant:\n%s", got, want)
}

func clean(ts *testscript.TestScript, neg bool, _ []string) {
	ts.Check(ts.Exec("git", "status", "--porcelain"))
	expect(ts, neg, ts.ReadFile("stdout") == "", "git status is not clean")
}

func commits(ts *testscript.TestScript, neg bool, args []string) {
	ts.Check(ts.Exec("git", "rev-list", "--count", append(args, "--all")[1]))
	expect(ts, neg, strings.TrimSpace(ts.ReadFile("stdout")) == args[0], "not %s commits", args[0])
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(`(?m)` + args[0])
	expect(ts, false, eventually(func() bool {
		cmd := exec.Command(args[1], args[2:]...)
		cmd.Dir, cmd.Env = ts.MkAbs("."), isolated(ts.Getenv("HOME"))
		out, _ := cmd.Output()
		return pattern.Match(out)
	}), "gave up waiting")
}

func setting(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(ts.Getenv("HOME"), ".config", "docsync")
	ts.Check(errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "config.toml"), []byte(lines(strings.Join(args, "\n"))+"\n"), 0o600)))
}

func rpc(ts *testscript.TestScript, _ bool, args []string) {
	var e ipc.Endpoint
	cmd := exec.Command("docsync", "endpoint", "--json")
	cmd.Dir, cmd.Env = ts.MkAbs("."), isolated(ts.Getenv("HOME"))
	out, err := cmd.Output()
	ts.Check(errors.Join(err, json.Unmarshal(out, &e)))
	socket, response, err := websocket.DefaultDialer.Dial(e.URL, http.Header{"Authorization": {"Bearer " + e.Token}})
	ts.Check(err)
	defer response.Body.Close()
	defer socket.Close()
	ts.Check(socket.WriteMessage(websocket.TextMessage, []byte(`{"jsonrpc": "2.0", "id": 1, "method": "`+args[0]+`", "params": `+args[1]+`}`)))
	_, answer, err := socket.ReadMessage()
	ts.Check(err)
	_, _ = ts.Stdout().Write(answer)
}
