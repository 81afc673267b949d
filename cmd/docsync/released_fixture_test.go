//go:build unix

package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"docsync/internal/testing/rig"

	"github.com/rogpeppe/go-internal/txtar"
)

var record = flag.Bool("record", false, "have the released program make the fixtures of testdata/released/states anew")

// A scene is a project that the released program leaves in some state, and that today's program takes over.
type scene struct {
	*project
	hook *rig.Receiver
	tmux *tmuxServer
	// notes holds what the released program said, such as a turn's id.
	notes map[string]string
}

// newScene returns an empty repository whose agent says "Answer.".
func newScene(t *testing.T) *scene {
	s := &scene{project: withAgent(t, "command", "printf Answer."), hook: newReceiver(t), notes: map[string]string{}}
	s.check(os.Remove(filepath.Join(s.dir, "doc.md")))
	return s
}

// localNames maps each placeholder of a fixture to what it stands for in this scene.
// The formula of a webhook's id is spelt out, since a change to it would strand the deliveries that wait.
func (s *scene) localNames() map[string]string {
	address := regexp.MustCompile(`http://[^"]+`).FindString(s.hook.Setting)
	parsed, err := url.Parse(address)
	s.check(err)
	sum := sha256.Sum256([]byte(address))
	return map[string]string{
		"{scratch}": filepath.Dir(s.dir),
		"{webhook}": fmt.Sprintf("webhook/%s/%x", parsed.Host, sum[:4]),
	}
}

// replaceEverywhere replaces a text in the notes, and in those columns of the released format that can name a folder or a target.
func (s *scene) replaceEverywhere(old, replacement string) {
	for _, column := range []string{"receipts.result", "receipts.unknown", "deliveries.target", "deliveries.error", "adapter_state.target", "events.entry"} {
		table, name, _ := strings.Cut(column, ".")
		s.changeStore(fmt.Sprintf("UPDATE %s SET %s = replace(%[2]s, ?, ?)", table, name), old, replacement)
	}
	for name, note := range s.notes {
		s.notes[name] = strings.ReplaceAll(note, old, replacement)
	}
}

// save writes a fixture: the store as NAME.db.gz, and the history, files and notes as NAME.txtar.
func (s *scene) save(fixture string) {
	for placeholder, local := range s.localNames() {
		s.replaceEverywhere(local, placeholder)
	}
	s.changeStore("VACUUM") // Free pages would keep the names that were replaced.

	archive := &txtar.Archive{Comment: []byte("The released program left this; see ../README.md.\n")}
	add := func(name, text string) {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(text)})
	}
	add("HEAD", s.git("symbolic-ref", "HEAD"))
	add("history", s.git("fast-export", "--all"))
	for name := range strings.FieldsSeq(s.git("ls-files", "--cached", "--others")) {
		add("files/"+name, s.read(name))
	}
	for _, name := range s.shelved() {
		add("files/"+name, s.read(name))
	}
	for _, name := range slices.Sorted(maps.Keys(s.notes)) {
		add("notes/"+name, s.notes[name]+"\n")
	}
	text, store := txtar.Format(archive), s.read(storeFile)
	program, err := exec.LookPath(cmp.Or(s.program, "docsync"))
	s.check(err)
	for _, local := range []string{filepath.Dir(filepath.Dir(s.dir)), filepath.Dir(program), "127.0.0.1"} {
		if strings.Contains(string(text)+store, local) {
			s.t.Fatalf("the fixture would hold %q, which means nothing on another machine", local)
		}
	}

	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err = io.WriteString(zip, store)
	s.check(err)
	s.check(zip.Close())
	s.check(os.MkdirAll(filepath.Dir(fixture), 0o755))
	s.check(os.WriteFile(fixture+".db.gz", packed.Bytes(), 0o644))
	s.check(os.WriteFile(fixture+".txtar", text, 0o644))
}

// shelved names the files of the state folder that hold kept typing and refused responses.
func (s *scene) shelved() (names []string) {
	for _, shelf := range []string{"kept", "refused"} {
		found, err := fs.Glob(os.DirFS(s.dir), ".git/docsync/"+shelf+"/*/*")
		s.check(err)
		names = append(names, found...)
	}
	return names
}

// load rebuilds what save wrote. The commits get the ids that they had.
func (s *scene) load(fixture string) {
	archive, err := txtar.ParseFile(fixture + ".txtar")
	s.check(err)
	for _, file := range archive.Files {
		switch kind, name, _ := strings.Cut(file.Name, "/"); kind {
		case "HEAD":
			s.git("symbolic-ref", "HEAD", strings.TrimSpace(string(file.Data)))
		case "history":
			importer := s.command("git", "fast-import", "--quiet")
			importer.Stdin = bytes.NewReader(file.Data)
			s.check(importer.Run())
			s.git("reset", "-q")
		case "files":
			s.write(name, string(file.Data))
		case "notes":
			s.notes[name] = strings.TrimSuffix(string(file.Data), "\n")
		}
	}
	s.unpackStore(fixture + ".db.gz")
	for placeholder, local := range s.localNames() {
		s.replaceEverywhere(placeholder, local)
	}
}
