package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"docsync/patch"
)

// savedAs is the ways in which editors store the same text.
var savedAs = map[string]func(string) string{
	"as it is":         func(s string) string { return s },
	"CRLF":             crlf,
	"BOM and CRLF":     func(s string) string { return "\uFEFF" + crlf(s) },
	"UTF-16":           func(s string) string { return string(patch.UTF16LE.Encode(crlf(s))) },
	"UTF-16 big-end":   func(s string) string { return string(patch.UTF16BE.Encode(s)) },
	"mixed line ends":  func(s string) string { return strings.Replace(s, "\n", "\r\n", 3) },
	"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
}

func crlf(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }

func TestDocumentsAsPeopleLeaveThem(t *testing.T) {
	files, _ := filepath.Glob("../../testdata/cases/*.md")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			source, _ := os.ReadFile(file)
			prompt := "What should we try next?"
			if filepath.Base(file) == "asked-again.md" {
				prompt = "go"
			}
			p := newProject(t)
			for way, save := range savedAs {
				for _, committed := range []bool{false, true} {
					name := fmt.Sprintf("%s %v.md", way, committed)
					if p.write(name, save(string(source))); committed {
						p.git("add", name)
						p.git("commit", "-qm", "first")
					}
					answerCase(t, p, name, prompt)
				}
			}
		})
	}
}

func answerCase(t *testing.T, p *project, name, prompt string) {
	before, encoding, _ := patch.Decode([]byte(p.read(name)))
	opened := p.must("", "preflight", name)
	if !strings.HasSuffix(opened.get("prompts.0.text"), prompt) || opened.get("prompts.1") != "" || opened.get("warnings.0") != "" || strings.Contains(opened.get("diff"), "private") {
		t.Fatalf("%s: %v", name, opened.fields)
	}
	if p.must("Try this.", "respond", name).get("commit") == "" || p.git("status", "--porcelain") != "" {
		t.Fatalf("%s is not committed", name)
	}
	after, encodingAfter, _ := patch.Decode([]byte(p.read(name)))
	if encodingAfter != encoding || strings.LastIndex(after, "Try this.") < strings.LastIndex(after, prompt+"\n") || strings.Count(after, "Try this.") != 1 {
		t.Fatalf("%s:\n%s", name, after)
	}
	// Every old line is there, byte for byte and in order, but for boundaries and the prompt's mark.
	rest := slices.Collect(strings.Lines(after))
	for line := range strings.Lines(before) {
		at := slices.IndexFunc(rest, func(l string) bool {
			return l == line || strings.HasPrefix(line, prompt) && strings.HasPrefix(strings.TrimPrefix(l, patch.Mark), line)
		})
		if at < 0 && !strings.HasPrefix(line, "<!-- agent:boundary") {
			t.Fatalf("%s lost %q:\n%s", name, line, after)
		}
		rest = rest[at+1:]
	}
	if strings.Contains(name, "CRLF") && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
		t.Errorf("%s has a new line without CR", name)
	}
	if marks := strings.Count(after, patch.Mark) - strings.Count(before, patch.Mark); marks != min(1, strings.Count(before, "agent:exchange")) {
		t.Errorf("%s has %d new marks", name, marks)
	}
}

// The snapshot has "prompt", and the file has it twice, once with a mark.
func TestDoubledPromptAtCloseout(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	n := 0
	for _, doubled := range []string{"❯ prompt\nprompt", "prompt\n❯ prompt"} {
		for _, below := range []string{"\n### Re: it\n\nAnswer.\n<!-- agent:boundary:a1b2c3d4 -->", ""} {
			for _, stored := range []bool{false, true} {
				for _, edited := range []bool{false, true} {
					n++
					name := fmt.Sprint(n, ".md")
					if p.write(name, conversation("prompt"+below)); stored {
						p.must("", "commit", name)
					} else {
						p.git("add", name)
						p.git("commit", "-qm", "first")
					}
					status, drift, head := "Idle.", "0", conversation("❯ prompt"+below)
					if edited {
						status, drift, head = "Idle.\nAn edit.", "9", conversation("prompt"+below)
					}
					p.write(name, strings.Replace(conversation(doubled+below), "Idle.", status, 1))

					r := p.must("", "commit", name)
					if r.get("repaired.0.text") != "prompt" || r.get("snapshot_updated") != fmt.Sprint(!edited) || r.get("drift_bytes") != drift || (r.get("commit") == "") != edited {
						t.Errorf("%s: %v", name, r.fields)
					}
					if got := p.read(name); got != strings.Replace(conversation("❯ prompt"+below), "Idle.", status, 1) {
						t.Errorf("%s holds:\n%s", name, got)
					}
					if got := p.git("show", "HEAD:"+name); got != head {
						t.Errorf("HEAD's %s holds:\n%s", name, got)
					}
					log, _ := p.command("docsync", "log", name, "--json").Output()
					event := fmt.Sprintf(`"event":"commit_pre_stage_prompt_duplicate_repaired","path":%q,"snapshot_updated":%v`, name, !edited)
					if !strings.Contains(string(log), event) || strings.Contains(string(log), "out_of_band_write") != edited {
						t.Errorf("%s logged:\n%s", name, log)
					}
				}
			}
		}
	}
}

func TestModeAndSymlinkAreKept(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("real.md", conversation("hello"))
	real, link := filepath.Join(p.dir, "real.md"), filepath.Join(p.dir, "link.md")
	if os.Chmod(real, 0o764) != nil || os.Symlink("real.md", link) != nil {
		t.Fatal("cannot set the files up")
	}
	p.turn("link.md", "Hi.")
	info, _ := os.Stat(real)
	if target, _ := os.Readlink(link); target != "real.md" || info.Mode().Perm() != 0o764 || !strings.Contains(p.git("show", "HEAD:real.md"), "Hi.") {
		t.Errorf("link to %q, mode %v", target, info.Mode())
	}
	if tree := p.git("ls-tree", "HEAD"); !strings.HasPrefix(tree, "100755") {
		t.Error(tree)
	}
}

func TestTwentyCommandsStartOneDaemon(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	pids := make([]string, 20)
	var all sync.WaitGroup
	for n := range pids {
		all.Go(func() { pids[n] = p.try("", "endpoint").get("pid") })
	}
	all.Wait()
	if distinct := slices.Compact(pids); len(distinct) != 1 || distinct[0] == "" {
		t.Errorf("pids: %v", distinct)
	}
	if info, err := os.Stat(filepath.Join(p.dir, ".git", "docsync")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the state folder: %v, %v", info, err)
	}
}

func TestDaemonLeaves(t *testing.T) {
	t.Parallel()
	t.Run("when idle", func(t *testing.T) {
		if out, err := newProject(t).command("docsync", "serve", "--idle", "1ms").CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	})
	t.Run("when its work tree is gone", func(t *testing.T) {
		p := newProject(t)
		serve := p.command("docsync", "serve")
		if err := serve.Start(); err != nil {
			t.Fatal(err)
		}
		p.await("it listens", func() bool { return p.read(".git/docsync/endpoint.json") != "" })
		if r := p.try("", "serve"); r.get("error.code") != "already_running" {
			t.Errorf("a second daemon: %v", r.fields)
		}
		p.await("the tree is removed", func() bool { return os.RemoveAll(p.dir) == nil })
		if err := serve.Wait(); err != nil {
			t.Error(err)
		}
	})
}

func TestNoDaemonNamesMCP(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write(".git/docsync", "a file where the state folder belongs")
	if r := p.try("", "status"); r.exit != 1 || r.get("error.code") != "no_daemon" || !strings.Contains(r.get("error.hint"), "docsync mcp") {
		t.Errorf("exit %d: %v", r.exit, r.fields)
	}
}

func TestInputPastALimit(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("big.md", strings.Repeat("x", patch.MaxDocument+1))
	p.write("deep.md", strings.Repeat("<!-- agent:a -->\n", 33)+strings.Repeat("<!-- /agent:a -->\n", 33))
	p.write("doc.md", conversation("hello"))
	p.must("", "preflight", "doc.md")
	for _, r := range []reply{p.try("", "preflight", "big.md"), p.try("", "preflight", "deep.md"), p.try(strings.Repeat("y", patch.MaxResponse+1), "respond", "doc.md")} {
		if r.exit != 2 || r.get("error.code") != "too_large" {
			t.Errorf("exit %d: %.300v", r.exit, r.fields)
		}
	}
	p.must("Shorter.", "respond", "doc.md")
}

// Another program appends to the file, as fast as it can, all through a stream.
func TestNoSaveIsLostUnderAStream(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("doc.md", conversation("hello"))
	p.must("", "preflight", "doc.md")
	const saves = 300
	typist := p.command("sh", "-c", fmt.Sprintf(`for n in $(seq %d); do echo "typed $n" >>doc.md; sleep 0.002; done`, saves))
	agent := p.command("sh", "-c", `for n in $(seq 60); do echo "said $n"; sleep 0.01; done | docsync respond doc.md --stream --wait 1m`)
	if err := typist.Start(); err != nil {
		t.Fatal(err)
	}
	if out, err := agent.CombinedOutput(); err != nil || typist.Wait() != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if text, head := p.read("doc.md"), p.git("show", "HEAD:doc.md"); strings.Count(text, "typed") != saves || strings.Count(text, "said") != 60 || strings.Contains(head, "typed") {
		t.Errorf("the file:\n%s\nHEAD:\n%s", text, head)
	}
}
