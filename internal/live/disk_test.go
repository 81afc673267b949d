package live

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"docsync/internal/fault"
	"docsync/internal/turn"
	"docsync/patch"
)

// writeWith tries to add a line to a file that holds "old", and acts at the durable steps.
func writeWith(t *testing.T, acts map[string]func(path string)) (turn.Outcome, string) {
	if runtime.GOOS != "linux" {
		t.Skip("these races are closed on Linux only")
	}
	path := filepath.Join(t.TempDir(), "doc.md")
	save(path, "old\n")
	fault.Hook = func(step string) error {
		if act := acts[step]; act != nil {
			act(path)
		}
		return nil
	}
	defer func() { fault.Hook = nil }()
	f := Open(path, "", nil)
	from := f.Peek()
	f.Write(from, &turn.Write{ID: "1", Result: from.Doc.Apply([]patch.Edit{{Line: 1, Text: "ours\n"}})}, func() bool { return false })
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) > 1 {
		t.Errorf("left behind: %v", entries)
	}
	return f.Read("1", nil).Write, path
}

func save(path, text string) { _ = os.WriteFile(path, []byte(text), 0o600) }

func content(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestSaveAtAnyMomentOfAWriteSurvives(t *testing.T) {
	saves := func(text string) func(string) { return func(path string) { save(path, text) } }
	for name, c := range map[string]struct {
		acts map[string]func(string)
		want string
	}{
		"while ours is prepared": {map[string]func(string){"swap": saves("theirs")}, "theirs"},
		"after the last check":   {map[string]func(string){"checked": saves("theirs")}, "theirs"},
		"and again over ours":    {map[string]func(string){"checked": saves("theirs"), "swapped": saves("later")}, "later"},
		"a deletion":             {map[string]func(string){"checked": func(path string) { os.Remove(path) }}, ""},
	} {
		if outcome, path := writeWith(t, c.acts); outcome != turn.Missed || content(path) != c.want {
			t.Errorf("%s: outcome %d, and the file holds %q", name, outcome, content(path))
		}
	}
	if outcome, path := writeWith(t, nil); outcome != turn.Landed || content(path) != "old\nours\n" {
		t.Errorf("undisturbed: outcome %d, and the file holds %q", outcome, content(path))
	}
}

func TestProgramThatHasTheFileOpenKeepsIt(t *testing.T) {
	var theirs *os.File
	_, path := writeWith(t, map[string]func(string){"checked": func(path string) { theirs, _ = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0) }})
	_, _ = theirs.WriteString("typed\n")
	if theirs.Close(); content(path) != "old\ntyped\n" {
		t.Errorf("the file holds %q", content(path))
	}
}

func TestCrashJustAfterDisplacingASave(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot exchange two names, so no write displaces a save")
	}
	for _, c := range []struct{ file, temp, want string }{{"after", "theirs", "theirs"}, {"after", "before", "after"}, {"before", "aft", "before"}, {"later", "theirs", "later"}} {
		path := filepath.Join(t.TempDir(), "doc.md")
		save(path, c.file)
		save(tempName(path, "1"), c.temp)
		kept := Tidy(path, "1", []byte("before"), []byte("after"))
		if content(path) != c.want || content(tempName(path, "1")) != content(kept) || (kept != "") != (c.file == "later") {
			t.Errorf("%+v: the file holds %q, and %q is kept", c, content(path), kept)
		}
	}
}

// An editor that follows the protocol must end up with the result that was planned.
func TestWireEditsGiveTheResult(t *testing.T) {
	for text, eol := range map[string]string{"a\nb\n": "\n", "a\nb": "\n", "a\r\nb\r\n": "\r\n", "a\r\nb": "\r\n", "a\r\nb\n": "\n"} {
		for _, edits := range [][]patch.Edit{
			{{Line: 2, Text: "x\n"}}, {{Line: 0, Delete: 1, Text: "A\n"}, {Line: 1, Text: "x\ny\n"}}, {{Line: 1, Delete: 1}},
			{{Line: 1, Delete: 1, Text: "B\n"}, {Line: 2, Text: "x\n"}}, {{Line: 1, Text: "x\n"}, {Line: 1, Delete: 1, Text: "B\n"}},
		} {
			doc := patch.Parse(text)
			result, buffer := doc.Apply(edits), strings.ReplaceAll(text, eol, "\n")
			lines := strings.SplitAfter(buffer, "\n")
			wire := wireEdits(doc, edits, result, eol)
			for n := len(wire) - 1; n >= 0; n-- {
				e := wire[n]
				buffer = buffer[:len(strings.Join(lines[:e.Line], ""))] + e.Text + buffer[len(strings.Join(lines[:e.Line+e.Delete], "")):]
			}
			if strings.ReplaceAll(buffer, "\n", eol) != result.Text() {
				t.Errorf("%q with %+v: %q, want %q", text, edits, buffer, result.Text())
			}
		}
	}
}

func TestThreeWay(t *testing.T) {
	doc := func(short string) *patch.Document { return patch.Parse(strings.ReplaceAll(short, "|", "\n") + "\n") }
	for _, c := range [][3]string{
		{"x|a|* b|c", "a|* b|C", "x|a|* b|C"}, {"a|* B|c", "A|* b|c", "A|* B|c"}, {"a|* b|c|x", "a|* b|c|x", "a|* b|c|x"},
		{"a|* B|c", "a|- b|c", "a|* B|c"}, {"a|* B|c", "a|c", ""}, {"a|* b|c|hello", "a|* b|c|hel", ""},
	} {
		edits, ok := threeWay(doc("a|* b|c"), doc(c[0]), doc(c[1]))
		if ok != (c[2] != "") || ok && doc(c[0]).Apply(edits).Text() != doc(c[2]).Text() {
			t.Errorf("%q: %v %+v", c, ok, edits)
		}
	}
}

func TestReadSeesAChangeOfTheSameSizeAnywhere(t *testing.T) {
	path, known := filepath.Join(t.TempDir(), "doc.md"), bytes.Repeat([]byte("a"), 200_000)
	for _, at := range []int{0, 64 << 10, len(known) - 1} {
		changed := bytes.Clone(known)
		changed[at] = 'b'
		if err := os.WriteFile(path, changed, 0o600); err != nil {
			t.Fatal(err)
		}
		if data, err := readFile(path, known); err != nil || !bytes.Equal(data, changed) {
			t.Errorf("a change at %d is missed: %v", at, err)
		}
	}
}

func TestAWriteGivesWayToAnOperationThatStartsWhileItIsSynced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "doc.md")
	save(path, "old\n")
	hasStarted := false
	fault.Hook = func(step string) error {
		hasStarted = hasStarted || step == "swap"
		return nil
	}
	defer func() { fault.Hook = nil }()
	f := Open(path, "", nil)
	f.Write(f.Peek(), &turn.Write{ID: "1", Result: patch.Parse("ours\n")}, func() bool { return hasStarted })
	entries, _ := os.ReadDir(filepath.Dir(path))
	if outcome := f.Read("1", nil).Write; outcome != turn.Missed || content(path) != "old\n" || len(entries) != 1 {
		t.Errorf("outcome %d, the file holds %q, and the folder %v", outcome, content(path), entries)
	}
}
