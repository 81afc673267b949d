package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSettingTheDefaultKeepsEveryOtherByte(t *testing.T) {
	// Each text is given with the part that is to change as «old|new».
	for name, both := range map[string]string{
		"no settings":           "«|agent = \"new\"\n»",
		"comments and spaces":   "# agent = \"old\"\n\n\t agent\t=«'old'|\"new\"»   # \"mine\"\ncommit='off'",
		"CRLF":                  "# Mine.\r\nagent = «\"old\"|\"new\"»\r\n",
		"CRLF and no agent":     "«|agent = \"new\"\r\n»# Mine.\r\n",
		"a byte order mark":     "\uFEFF«|agent = \"new\"\n»commit = 'off'\n",
		"a mark before the key": "\uFEFFagent = «'old'|\"new\"»",
		"a quoted key":          "'agent' = «\"o\\\"#ld\"|\"new\"» # \"x\"\n",
		"a key in capitals":     "Agent = «''|\"new\"»\n",
		"a long string":         "agent = «\"\"\"\no\\\"\"\"ld\"\"\"\"|\"new\"»\ncommit = \"\"\"off\"\"\"\n",
		"a long literal":        "agent = «'''\nold'''|\"new\"»\ncommit = '''off'''\n",
		"only in a table":       "«|agent = \"new\"\n»[table]\nagent = 'old'\n",
		"also in a table":       "agent = «'old'|\"new\"»\n[table]\nagent = 'old'\n",
		"only in a string":      "«|agent = \"new\"\n»commit_check = '''\nagent = \"old\"\n'''\n",
		"first in a string":     "commit_check = '''\nagent = \"old\"\n'''\nagent = «\"old\"|\"new\"»\n",
		"a longer key":          "«|agent = \"new\"\n»agents.old.command = ['old']\n",
		"the same already":      "agent = «'new'|'new'»\n",
	} {
		above, rest, _ := strings.Cut(both, "«")
		change, below, _ := strings.Cut(rest, "»")
		old, want, _ := strings.Cut(change, "|")
		if got, err := withDefaultAgent(above+old+below, "new"); err != nil || got != above+want+below {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestADefaultThatCannotBeSetSafelyIsRefused(t *testing.T) {
	for _, text := range []string{
		"agent = 'old",
		"agent = 'old'\nAgent = 'other'\n",
		`"\u0061gent" = 'old'`,
		// The one edit that sets it would join x and y, and make a setting of a line of y.
		"x = '''\nagent = \"\"\"'''\nagent = 'old'\n# \"\"\"\ny = '''\nagent = \"new\"\n#'''\n",
	} {
		if got, err := withDefaultAgent(text, "new"); err == nil {
			t.Errorf("%q becomes %q", text, got)
		}
	}
}

func TestAnyNameCanBeTheDefault(t *testing.T) {
	env := []string{"XDG_CONFIG_HOME=" + t.TempDir()}
	for _, name := range []string{`a "b" \ = $1`, "two\ncommit = 'off'", "料理人"} {
		if _, err := SetDefaultAgent(env, name); err != nil {
			t.Fatal(err)
		}
		if s, err := Load(env, ""); err != nil || s.Agent != name || s.Commit != "branch" {
			t.Errorf("%q: %+v, %v", name, s, err)
		}
	}
}

func TestASaveDuringAnEditIsKept(t *testing.T) {
	path, saves := filepath.Join(t.TempDir(), "config.toml"), 0
	err := EditFile(path, func(text string) (string, error) {
		if saves == 2 { // The first made the file, and the second changed it.
			return text + ", edited", nil
		}
		saves++
		return "lost", os.WriteFile(path, fmt.Append(nil, "save ", saves), 0o600)
	})
	if data, _ := os.ReadFile(path); err != nil || string(data) != "save 2, edited" {
		t.Errorf("%q, %v", data, err)
	}
}
