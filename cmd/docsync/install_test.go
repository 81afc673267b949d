//go:build install && unix

package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"docsync/internal/daemon"
)

// build runs a command with the person's own environment, for Go's caches.
func build(t *testing.T, dir string, words ...string) {
	t.Helper()
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", words, err, out)
	}
}

// use makes a program the project's docsync. The test binary, which is first on the PATH, then plays no part.
func (p *project) use(program string) {
	p.t.Setenv("PATH", filepath.Dir(program)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	p.env = isolated(p.home)
}

func (p *project) print(name string, args ...string) string {
	p.t.Helper()
	out, err := p.command(name, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) wantCommittedOnce(name, answer string) {
	p.t.Helper()
	if text := p.git("show", "HEAD:"+name); strings.Count(text, answer) != 1 || p.git("status", "--porcelain") != "" {
		p.t.Fatalf("want %q once, and a clean tree:\n%s\n%s", answer, text, p.git("status", "--porcelain"))
	}
}

func firstConversation(t *testing.T, program, version string) {
	p := newProject(t)
	p.use(program)
	if got := p.print("docsync", "--version"); got != "docsync version "+version {
		t.Errorf("--version prints %q, want %s", got, version)
	}
	p.must("", "new", "plan.md", "--prompt", "Where do we start?")
	p.turn("plan.md", "With the cache.")
	p.wantCommittedOnce("plan.md", "With the cache.")
}

// newer is the version of the archive.
const newer = "99.0.0"

// buildAsAStranger builds what is committed, outside the checkout. It returns the program from a clone, and the unpacked archive's folder.
func buildAsAStranger(t *testing.T) (built, unpacked string) {
	source, _ := filepath.Abs("../..")
	work := t.TempDir()
	clone, built := filepath.Join(work, "clone"), filepath.Join(work, "docsync")
	name := fmt.Sprintf("docsync_%s_%s_%s", newer, runtime.GOOS, runtime.GOARCH)

	build(t, work, "git", "clone", "-q", "file://"+source, clone)
	build(t, clone, "make")
	build(t, clone, "mv", "bin/docsync", built)
	build(t, clone, "env", "VERSION="+newer, "DIST="+work, "scripts/dist", runtime.GOOS+"/"+runtime.GOARCH)
	build(t, work, "tar", "-xzf", name+".tar.gz")
	if err := os.RemoveAll(clone); err != nil { // neither program may need its source
		t.Fatal(err)
	}
	return built, filepath.Join(work, name)
}

func TestInstall(t *testing.T) {
	built, unpacked := buildAsAStranger(t)
	released := filepath.Join(unpacked, "docsync")

	t.Run("from a git URL", func(t *testing.T) { firstConversation(t, built, daemon.Version) })
	t.Run("from the archive", func(t *testing.T) { firstConversation(t, released, newer) })
	t.Run("what the archive holds", func(t *testing.T) { checkArchive(t, unpacked) })
	t.Run("completions", func(t *testing.T) { checkCompletions(t, unpacked) })
	for state, upgrade := range map[string]func(*project, func()){"open": upgradeWhileOpen, "held": upgradeWhileHeld, "running": upgradeWhileRunning} {
		t.Run("upgrade with a turn "+state, func(t *testing.T) {
			// The new program takes the old one's place, as a package manager would put it.
			program := filepath.Join(t.TempDir(), "docsync")
			install := func(from string) {
				build(t, unpacked, "cp", from, program+".new")
				build(t, unpacked, "mv", program+".new", program)
			}
			install(built)
			p := newProject(t)
			p.use(program)
			p.write("doc.md", conversation("Why?"))
			old := p.endpoint().PID
			upgrade(p, func() { install(released) })
			p.wantCommittedOnce("doc.md", "Because.")
			p.await("the daemon is replaced", func() bool { return p.endpoint().PID != old })

			replacement := p.endpoint().PID
			p.use(built)
			p.ask("doc.md", "And then?")
			p.turn("doc.md", "Then this.")
			if p.wantCommittedOnce("doc.md", "Then this."); p.endpoint().PID != replacement {
				t.Error("the older program replaced the newer daemon")
			}
		})
	}
}

func checkArchive(t *testing.T, unpacked string) {
	archive, _ := os.ReadFile(unpacked + ".tar.gz")
	sums, _ := os.ReadFile(filepath.Join(filepath.Dir(unpacked), "SHA256SUMS"))
	if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), filepath.Base(unpacked)); string(sums) != want {
		t.Errorf("SHA256SUMS holds %q, want %q", sums, want)
	}
	for _, name := range []string{"LICENSE", "examples/AGENTS.md", "editors/nvim/README.md", "completions/docsync.bash", "completions/_docsync", "completions/docsync.fish", "completions/docsync.ps1"} {
		if data, err := os.ReadFile(filepath.Join(unpacked, name)); !bytes.Contains(data, []byte("docsync")) {
			t.Errorf("%s is empty or missing: %v", name, err)
		}
	}
	info, err := buildinfo.ReadFile(filepath.Join(unpacked, "docsync"))
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(info.String(), "CGO_ENABLED=0") {
		t.Errorf("it is built with cgo:\n%s", info)
	}
	notices, _ := os.ReadFile(filepath.Join(unpacked, "THIRD-PARTY-LICENSES"))
	for _, module := range info.Deps {
		if !bytes.Contains(notices, []byte("==== "+module.Path+":")) {
			t.Errorf("the licence of %s is missing", module.Path)
		}
	}
}

func checkCompletions(t *testing.T, unpacked string) {
	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil && os.Getenv("CI") == "true" {
		t.Fatal("install bash-completion")
	} else if err != nil {
		t.Skip("install bash-completion")
	}
	p := newProject(t)
	p.use(filepath.Join(unpacked, "docsync"))
	p.write("plan.md", "")
	p.write("plan.txt", "")
	// This is what bash does on Tab. compopt works only in a real completion.
	const tab = `. "$1"; . "$2"; compopt() { :; }; COMP_LINE=$3 COMP_POINT=${#3} COMP_WORDS=($3); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		complete=($(complete -p docsync)); "${complete[-2]}"; printf '%s\n' "${COMPREPLY[@]}"`
	for typed, want := range map[string]string{"docsync pref": "preflight", "docsync respond --no-c": "--no-commit", "docsync run pl": "plan.md"} {
		offered := strings.Fields(p.print("bash", "-c", tab, "bash", library, filepath.Join(unpacked, "completions", "docsync.bash"), typed))
		if !slices.Equal(offered, []string{want}) {
			t.Errorf("Tab after %q offers %q, want %s", typed, offered, want)
		}
	}
}

func upgradeWhileOpen(p *project, upgrade func()) {
	old, turn := p.endpoint().PID, p.must("", "preflight", "doc.md").get("turn")
	if upgrade(); p.endpoint().PID == old {
		p.t.Fatal("an open turn kept the old daemon")
	}
	p.must("Because.", "respond", "doc.md", "--turn", turn)
}

func upgradeWhileHeld(p *project, upgrade func()) {
	old, turn := p.endpoint().PID, p.must("", "preflight", "doc.md").get("turn")
	p.ask("doc.md", "```")
	if r := p.try("Because.", "respond", "doc.md", "--turn", turn, "--wait", "0s"); r.exit != held {
		p.t.Fatalf("an open fence did not hold the write: %v", r.fields)
	}
	if upgrade(); p.endpoint().PID == old {
		p.t.Fatal("a held write kept the old daemon")
	}
	p.write("doc.md", conversation("Why?"))
	p.await("the new daemon lands the write", func() bool { return p.must("", "status", "doc.md").get("documents.0.state") == "idle" })
}

func upgradeWhileRunning(p *project, upgrade func()) {
	p.write(".git/docsync/config.toml", `agent = "slow"
[agents.slow]
command = ["sh", "-c", "echo Thinking.; until [ -e ../go-on ]; do sleep 0.01; done; echo Because."]
`)
	old, run := p.endpoint().PID, p.command("docsync", "run", "doc.md")
	if err := run.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.await("the agent is answering", func() bool { return p.must("", "status", "doc.md").get("documents.0.state") == "captured" })
	if upgrade(); p.endpoint().PID != old {
		p.t.Error("the daemon was replaced under a running agent")
	}
	p.write("../go-on", "")
	if err := run.Wait(); err != nil {
		p.t.Fatalf("the run failed: %v", err)
	}
}
