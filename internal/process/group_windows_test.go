package process

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// This test binary plays the program behind a batch file, and notes its arguments.
func init() {
	if len(os.Args) < 2 || os.Args[1] != "note-arguments" {
		return
	}
	data, err := json.Marshal(os.Args[2:])
	if err == nil {
		err = os.WriteFile("arguments.json", data, 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

// npm installs each agent as such a batch file, in a folder that has the user's name in it.
func TestWindowsGivesABatchFileItsArguments(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "Ada Lovelace")
	batch := filepath.Join(folder, "agent.cmd")
	self, err := os.Executable()
	if err == nil {
		err = os.Mkdir(folder, 0o700)
	}
	if err == nil {
		err = os.WriteFile(batch, []byte(`@"`+self+`" note-arguments %*`+"\r\n"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range [][]string{{}, {"--acp"}, {"-p", "two words", ""}, {"a&b", "a|b", "a>b", "a^b"}, {`a folder\`, "next"}, {`model="a b"`, `a\"b`}} {
		noted := filepath.Join(folder, "arguments.json")
		os.Remove(noted)
		err := Run(t.Context(), folder, os.Environ(), nil, append([]string{batch}, want...)...)
		data, _ := os.ReadFile(noted)
		var got []string
		if err != nil || json.Unmarshal(data, &got) != nil || !slices.Equal(got, want) {
			t.Errorf("%q arrives as %s: %v", want, data, err)
		}
	}
	for _, argument := range []string{"two\nlines", `say "a&b"`} {
		if err := Run(t.Context(), folder, os.Environ(), nil, batch, argument); err == nil || !strings.Contains(err.Error(), "is a batch file") {
			t.Errorf("%q, which cmd would cut short, gives %v", argument, err)
		}
	}
}
