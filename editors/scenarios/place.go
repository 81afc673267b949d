//go:build editors && unix

package scenarios

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A Place is where the suite runs: a home folder that has only git's and docsync's settings, and a repository.
type Place struct {
	Home string
	Repo string
	// Bin is the only folder on the PATH, so that no agent of the machine's is found. It has docsync, git and sh.
	Bin string
	// Env is the whole environment for the editor, which passes it on to the daemon.
	Env []string

	agents *agents
}

func newPlace(t *testing.T, program string, env []string) *Place {
	home, err := filepath.EvalSymlinks(t.TempDir())
	need(t, err)
	p := &Place{Home: home, Repo: filepath.Join(home, "notes"), Bin: filepath.Join(home, "bin"), agents: listenForAgents(t)}
	p.Env = append([]string{"HOME=" + home, "PATH=" + p.Bin, "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1"}, env...)
	need(t, os.Mkdir(p.Repo, 0o700))
	need(t, os.Mkdir(p.Bin, 0o700))
	need(t, os.Symlink(program, filepath.Join(p.Bin, "docsync")))
	p.Provide(t, "git", "sh")
	write(t, filepath.Join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n")
	p.configure(t, `agent = "script"`)
	p.Run(t, "git", "init", "-q")
	p.Run(t, "git", "commit", "-q", "--allow-empty", "-m", "Start")
	t.Cleanup(func() { p.Run(t, "docsync", "stop") })
	return p
}

// Provide puts more of the machine's programs on the PATH.
func (p *Place) Provide(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		path, err := exec.LookPath(name)
		need(t, err)
		need(t, os.Symlink(path, filepath.Join(p.Bin, name)))
	}
}

// Command prepares one of the programs in Bin to run in the repository.
func (p *Place) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.Bin, name), args...)
	cmd.Dir, cmd.Env = p.Repo, p.Env
	return cmd
}

// Run runs a [Place.Command] that must succeed, and returns its output.
func (p *Place) Run(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := p.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func (p *Place) settings() string { return filepath.Join(p.Home, ".config/docsync/config.toml") }

// configure writes the user's settings, with two scripted agents. A byline has the time in it, so there is none.
func (p *Place) configure(t *testing.T, top string) {
	self, err := os.Executable()
	need(t, err)
	text := top + "\nbyline = false\n"
	for _, name := range []string{"script", "understudy"} {
		text += fmt.Sprintf("[agents.%s]\nkind = 'acp'\nkeep_alive = '0s'\ncommand = [%q, %q, %q]\n", name, self, agentArgument, p.agents.address)
	}
	write(t, p.settings(), text)
}

// write replaces a file in one step, and makes its folder.
func write(t *testing.T, path, text string) {
	t.Helper()
	need(t, os.MkdirAll(filepath.Dir(path), 0o700))
	need(t, os.WriteFile(path+".new", []byte(text), 0o600))
	need(t, os.Rename(path+".new", path))
}

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
