package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"docsync/internal/config"
	"docsync/patch"
)

const guide = "../../docs/guide.md"

func manual() map[string]string {
	pages := map[string]string{}
	files, _ := filepath.Glob("../../docs/*.md")
	for _, file := range append(files, "../../README.md") {
		data, _ := os.ReadFile(file)
		pages[file] = string(data)
	}
	return pages
}

var (
	codeBlock = regexp.MustCompile("(?s)(<!-- tested -->\n)?```(\\w+)\n(.*?)```")
	anyCode   = regexp.MustCompile("(?s:```.*?```)|``.*?``|`[^`\n]*`")
	localLink = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

// TestManual runs each page's shell examples that are marked as tested, in order, in one repository, and reads all the others.
func TestManual(t *testing.T) {
	script, _ := filepath.Abs("../../examples/scripted-agent.sh")
	for file, page := range manual() {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.write(".git/docsync/config.toml", "[agents.claude]\nkind = 'command'\ncommand = ['"+script+"']\n")
			for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
				var err error
				switch tested, language, code := block[1] != "", block[2], block[3]; {
				case tested && file != guide: // which has a test of its own
					if out, failure := p.command("sh", "-ec", code).CombinedOutput(); failure != nil {
						t.Errorf("%s%s", code, out)
					}
				case language == "toml" && !strings.Contains(code, "…"): // which stands for a secret
					p.write("settings/docsync/config.toml", code)
					_, err = config.Load(nil, filepath.Join(p.dir, "settings"))
				case language == "json":
					err = json.Unmarshal([]byte(code), new(any))
				case language == "markdown":
					err = patch.Parse(code).Err()
				}
				if err != nil {
					t.Errorf("%s%v", block[3], err)
				}
			}
			for _, link := range localLink.FindAllStringSubmatch(anyCode.ReplaceAllString(page, ""), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(file), link[1])); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestEveryCommandIsExplained(t *testing.T) {
	page := manual()["../../docs/commands.md"]
	for _, cmd := range root().Commands() {
		if cmd.Short == "" || !strings.Contains(cmd.Example, "docsync "+cmd.Name()) || !strings.Contains(page, "`"+cmd.Name()) {
			t.Errorf("%s lacks help, an example, or a row in docs/commands.md", cmd.Name())
		}
		if cmd.GroupID == "" {
			t.Errorf("%s is in no group of the help", cmd.Name())
		}
		checkFlags(t, cmd)
	}
}

func checkFlags(t *testing.T, cmd *cobra.Command) {
	for _, word := range strings.Fields(cmd.Example) {
		if name, ok := strings.CutPrefix(word, "--"); ok && name != "" && cmd.Flag(name) == nil {
			t.Errorf("the example of %s has %s", cmd.Name(), word)
		}
	}
}

func TestEveryErrorCodeIsExplained(t *testing.T) {
	page := manual()["../../docs/errors.md"]
	files, _ := filepath.Glob("../../gitclose/*.go")
	constant := regexp.MustCompile(`(?m)(?:^\t\w+ +|Reason )= "([a-z_]+)"`)
	codes := 0
	for _, file := range append(files, "../../internal/errcode/errcode.go") {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range constant.FindAllSubmatch(source, -1) {
			if strings.Contains(file, "gitclose") && !strings.HasPrefix(string(found[0]), "Reason") {
				continue
			}
			codes++
			if !strings.Contains(page, "`"+string(found[1])+"`") {
				t.Errorf("%s: docs/errors.md lacks %s", file, found[1])
			}
		}
	}
	if codes == 0 {
		t.Error("no error code was found")
	}
}
