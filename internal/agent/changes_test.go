//go:build unix

package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"docsync/ipc"
)

// shownFor returns what the person is shown when an agent sends these lines. In them, /R is a work tree with these files.
func shownFor(t *testing.T, agent string, files map[string]string, sent ...string) string {
	t.Helper()
	r := request(t, Spec{})
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(r.Root, name), []byte(text), 0o600))
	}
	r.Spec = replaying(t, agent, "", strings.ReplaceAll(strings.Join(sent, "\n"), "/R/", r.Root+"/"))
	var asked ipc.Permission
	must(t, observe(t.Context(), r, choose("no", &asked)).err)
	return strings.ReplaceAll(asked.Detail, r.Root, "/R")
}

func asksToEdit(fields string) string { return `{"toolCallId":"1","kind":"edit",` + fields + `}` }

func diffOf(name string, before any, after, kind string) string {
	data, _ := json.Marshal(object{"type": "diff", "path": "/R/" + name, "oldText": before, "newText": after, "_meta": object{"kind": kind}})
	return string(data)
}

func contentOf(diffs ...string) string { return `"content":[` + strings.Join(diffs, ",") + `]` }

func codexPatches(sources string, diffs ...string) []string {
	locations := `{"path":"/R/` + strings.ReplaceAll(sources, " ", `"},{"path":"/R/`) + `"}`
	return []string{
		`{"sessionUpdate":"tool_call","toolCallId":"1","kind":"edit","title":"Editing files",` + contentOf(diffs...) + `}`,
		asksToEdit(`"title":"Edit files","locations":[` + locations + `]`),
	}
}

func TestARequestShowsWhatWouldHappen(t *testing.T) {
	const (
		openCodeName = "OpenCode"
		text         = "a\nsalt\nb\nsalt\n"
		oneLine      = "Changes f: 1 line removed, 1 line added.\n\n--- f\n+++ f\n@@ -1,4 +1,4 @@\n a\n salt\n-b\n+B\n salt"
		bothPlaces   = ": 2 lines removed, 2 lines added.\n\n--- f\n+++ f\n@@ -1,4 +1,4 @@\n a\n-salt\n+air\n b\n-salt\n+air"
		overwrite    = "Overwrites f: 3 lines removed.\n\n--- f\n+++ f\n@@ -1,4 +1,1 @@\n a\n-salt\n-b\n-salt"
		untold       = ". The exact effect is unknown: the agent does not say.\n"
	)
	files := map[string]string{"f": text, "g": "precious\n", "dos": "a\r\nb\r\n", "code": "\ta\n\tb\n"}
	for name, c := range map[string]struct {
		agent string
		sent  []string
		want  string // the start of what is shown
	}{
		"Claude's edit": {claudeName, []string{asksToEdit(`"rawInput":{"file_path":"/R/f","old_string":"b","new_string":"B","replace_all":false},` +
			contentOf(diffOf("f", "b", "B", "")))}, oneLine},
		"Claude's replace-all": {claudeName, []string{asksToEdit(`"rawInput":{"file_path":"/R/f","old_string":"salt","new_string":"air","replace_all":true},` +
			contentOf(diffOf("f", "salt", "air", "")))}, "Changes f in 2 places" + bothPlaces},
		"Claude's removal": {claudeName, []string{asksToEdit(`"rawInput":{"file_path":"/R/f","old_string":"b","new_string":""},` +
			contentOf(diffOf("f", "b", "", "")))}, "Changes f: 1 line removed.\n"},
		"Claude's overwrite": {claudeName, []string{asksToEdit(`"rawInput":{"file_path":"/R/f","content":"a\n"},` + contentOf(diffOf("f", nil, "a\n", "")))}, overwrite},

		"Codex's hunks":     {codexName, codexPatches("f", diffOf("f", "a\nsalt\n", "a\nair\n", "update"), diffOf("f", "salt\n", "air\n", "update")), "Changes f" + bothPlaces},
		"Codex's overwrite": {codexName, codexPatches("f", diffOf("f", nil, "a\n", "add")), overwrite},
		"Codex's deletion and move": {codexName, codexPatches("dos f", diffOf("dos", "a\r\nb\r\n", "", "delete"), diffOf("g", "", "", "update")),
			"Deletes dos: 2 lines removed.\nMoves f to g: no line removed or added.\nThat move overwrites g: 1 line removed.\n"},
		"Codex's move beside a diff that it leaves out": {codexName, codexPatches("dos f", diffOf("g", "", "", "update")),
			"May change, move or delete g" + untold + "May change, move or delete dos" + untold + "May change, move or delete f"},

		"Gemini's edit of a CRLF file": {geminiName, []string{asksToEdit(`"title":"dos: b => B",` + contentOf(diffOf("dos", "a\nb\n", "a\nB\n", "modify")))},
			"Changes dos: 1 line removed, 1 line added.\n\n--- dos\n+++ dos\n@@ -1,2 +1,2 @@\n a\n-b\n+B"},
		"Gemini's overwrite of one": {geminiName, []string{asksToEdit(`"title":"Writing to dos",` + contentOf(diffOf("dos", "a\r\nb\r\n", "a\n", "modify")))},
			"Overwrites dos: 1 line removed.\n"},

		"OpenCode's edit": {openCodeName, []string{asksToEdit(`"rawInput":{"filepath":"/R/f","diff":"--- f\n+++ f\n@@ -3,1 +3,1 @@\n-b\n+B\n"},` +
			contentOf(diffOf("f", text, "a\nsalt\nB\nsalt\n", "")))}, oneLine},
		"OpenCode's overwrite": {openCodeName, []string{`{"sessionUpdate":"tool_call","toolCallId":"1","title":"write","kind":"edit"}`,
			asksToEdit(`"title":"f","rawInput":{"filepath":"/R/f","diff":"…"},` + contentOf(diffOf("f", text, "a\n", "")))}, overwrite},
		"OpenCode's edit of indented lines": {openCodeName, []string{asksToEdit(`"rawInput":{"filepath":"/R/code","diff":"--- code\n+++ code\n@@ -1,2 +1,2 @@\n a\n-b\n+B\n"}`)},
			"Changes code: 1 line removed, 1 line added.\n\n--- code\n+++ code\n@@ -1,2 +1,2 @@\n \ta\n-\tb\n+\tB"},
		"OpenCode's patch": {openCodeName, []string{asksToEdit(`"rawInput":{"filepath":"f, g, dos","diff":"…","files":[` +
			`{"filePath":"/R/f","type":"move","movePath":"/R/h"},{"filePath":"/R/g","type":"add","patch":"+++ g\n@@ -0,0 +1,1 @@\n+x\n"},{"filePath":"/R/dos","type":"delete"}]},` +
			contentOf(diffOf("h", text, text, ""), diffOf("g", "precious\n", "x\nprecious\n", ""), diffOf("dos", "a\r\nb\r\n", "", "")))},
			"Moves f to h: no line removed or added.\nOverwrites g: 1 line removed, 1 line added.\nDeletes dos: 2 lines removed.\n"},

		"a relative path": {"", []string{asksToEdit(`"content":[{"type":"diff","path":"f","oldText":"b","newText":"B"}]`)}, oneLine},
		"a deletion":      {"", []string{`{"toolCallId":"1","kind":"delete",` + contentOf(diffOf("f", text, "", "")) + `}`}, "Deletes f: 4 lines removed.\n"},
		"a move with no diff": {"", []string{`{"toolCallId":"1","kind":"move","locations":[{"path":"/R/f"}],"rawInput":{"to":"g"}}`},
			"May change, move or delete f" + untold + "to: g"},
		"a file that is only read": {"", []string{`{"toolCallId":"1","kind":"read","locations":[{"path":"/R/f"}],"rawInput":{"path":"f"}}`}, "path: f"},
		"a command beside a diff":  {"", []string{asksToEdit(`"rawInput":{"command":"rm g"},` + contentOf(diffOf("f", "b", "B", "")))}, "rm g\n" + oneLine},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := shownFor(t, c.agent, files, c.sent...); !strings.HasPrefix(got, c.want) {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
		})
	}
}

func TestALongDiffIsCutAndHidesNoFile(t *testing.T) {
	files := map[string]string{"f": strings.Repeat("\x1b[2J é\u202e\n", 20_000), "g": "precious\n"}
	got := shownFor(t, codexName, files, codexPatches("f g", diffOf("f", nil, "", "add"), diffOf("g", "precious\n", "", "delete"))...)
	shown, rest, _ := strings.Cut(got, " more bytes are not shown]")
	if len(shown) > 64<<10+10 || shown == got || rest != "" {
		t.Errorf("%d bytes are shown, ending in %q", len(got), got[len(got)-50:])
	}
	if strings.ContainsAny(got, "\x1b\u202e"+string(utf8.RuneError)) {
		t.Error("a character is not spelled out, or is cut in two")
	}
	wantWords(t, got[:300], "Overwrites f: 20000 lines removed.\nDeletes g: 1 line removed.\n", `-\x1b[2J é\u202e`)
}
