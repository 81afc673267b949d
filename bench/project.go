package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A project is a scratch repository with a home of its own.
type project struct {
	*run
	home, root string
	env        []string
	daemon     process // 0 until it is started
}

// newProject commits the documents, which are named by document.
func (r *run) newProject(texts ...string) *project {
	base, err := os.MkdirTemp(r.dir, "")
	must(err)
	p := &project{run: r, home: filepath.Join(base, "home"), root: filepath.Join(base, "repo")}
	p.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "LC_ALL=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1"}
	must(os.Mkdir(p.home, 0o700))
	must(os.Mkdir(p.root, 0o700))
	must(os.WriteFile(filepath.Join(p.home, ".gitconfig"), []byte("[user]\nname = Bench\nemail = bench@example.com\n"), 0o600))
	for n, text := range texts {
		p.write(n, text)
	}
	p.git("init", "-q", "-b", "main")
	p.git("add", ".")
	p.git("commit", "-qm", "Start")
	return p
}

func (p *project) document(n int) string { return filepath.Join(p.root, fmt.Sprintf("doc%d.md", n)) }

func (p *project) read(n int) string {
	data, err := os.ReadFile(p.document(n))
	must(err)
	return string(data)
}

func (p *project) write(n int, text string) { must(os.WriteFile(p.document(n), []byte(text), 0o600)) }

// ask types at the end of a document's exchange.
func (p *project) ask(n int, text string) {
	p.write(n, strings.Replace(p.read(n), closer, text+closer, 1))
}

// execute runs a program to its end, and adds its time to spent.
func (p *project) execute(spent *cost, stdin, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(p.ctx, program, args...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = p.root, p.env, strings.NewReader(stdin), &stdout, &stderr
	if err := spent.of(cmd); err != nil {
		return nil, fmt.Errorf("%s %s: %w: %.1000s %.1000s", filepath.Base(program), args[0], err, &stdout, &stderr)
	}
	return stdout.Bytes(), nil
}

func (p *project) git(args ...string) string {
	out, err := p.execute(new(cost), "", "git", args...)
	must(err)
	return strings.TrimSpace(string(out))
}

// atEnd runs a command when the part ends, however it does.
func (p *project) atEnd(program string, args ...string) {
	p.cleanups = append(p.cleanups, func() {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = p.root, p.env
		_ = cmd.Run()
	})
}

// findDaemon runs a command that prints the daemon's pid in JSON.
func (p *project) findDaemon(program string, args ...string) {
	out, err := p.execute(new(cost), "", program, args...)
	must(err)
	var running struct{ PID process }
	must(json.Unmarshal(out, &running))
	p.daemon = running.PID
}

func (p *project) serve() *project {
	p.atEnd(p.program, "stop")
	p.findDaemon(p.program, "endpoint", "--json")
	return p
}

// answer runs preflight and respond on a document, and fails unless that makes a commit.
func (p *project) answer(spent *cost, n int, text string) error {
	var reply struct{ Turn, Commit string }
	out, err := p.execute(spent, "", p.program, "preflight", p.document(n), "--json")
	if err == nil {
		err = json.Unmarshal(out, &reply)
	}
	if err == nil {
		out, err = p.execute(spent, text, p.program, "respond", p.document(n), "--turn", reply.Turn, "--json")
	}
	if err == nil && (json.Unmarshal(out, &reply) != nil || reply.Commit == "") {
		err = fmt.Errorf("docsync respond made no commit: %s", out)
	}
	return err
}

// turn asks and answers the next question in the first document.
func (p *project) turn(spent *cost) {
	question, answer := nextTurn()
	p.ask(0, question)
	must(p.answer(spent, 0, response(answer)))
}

// storeBytes stops the daemon, so that SQLite folds its log in, and sizes the state folder.
func (p *project) storeBytes() (total float64) {
	_, err := p.execute(new(cost), "", p.program, "stop")
	must(err)
	entries, err := os.ReadDir(filepath.Join(p.root, ".git", "docsync"))
	must(err)
	for _, entry := range entries {
		info, err := entry.Info()
		must(err)
		total += float64(info.Size())
	}
	return total
}
