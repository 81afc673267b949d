package helix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const definition = "[language-server.docsync]\ncommand = \"docsync\"\nargs = [\"lsp\"]\n"

func TestTheRestOfTheSettingsStays(t *testing.T) {
	const entry = "[[language]]\nname = \"markdown\"\nlanguage-servers = [\"one\", \"two\", \"docsync\"]\n"
	// What is added stands between « and ».
	for name, marked := range map[string]string{
		"none":           "«" + definition + "\n" + entry + "»",
		"other language": "[[language]]\nname = \"go\"\nlanguage-servers = [\"gopls\"]\n«\n" + definition + "\n" + entry + "»",
		"no last end":    "# mine«\n\n" + definition + "\n" + entry + "»",
		"no list":        "[[language]]\nname = 'markdown' # notes\n«language-servers = [\"one\", \"two\", \"docsync\"]\n»text-width = 80\n«\n" + definition + "»",
		"empty list":     "[[language]]\nname = 'markdown'\nlanguage-servers = [«\"docsync\"»]\n«\n" + definition + "»",
		"long list": "# language-servers = [\"old\"]\n[[language]]\nname = 'go'\nlanguage-servers = ['a']\n[[language]]\nlanguage-servers = [\n  'a', # \"b\" ]\n" +
			"  { name = \"ltex\", only-features = [\"diagnostics\"] }«, \"docsync\"», # last\n]\nname = \"markdown\"\n[language.soft-wrap]\nenable = true\n«\n" + definition + "»",
		"inline":       "language = [{ name = \"markdown\"«, language-servers = [\"one\", \"two\", \"docsync\"]» }]\n«\n" + definition + "»",
		"two entries":  "[[language]]\nname = 'markdown'\nlanguage-servers = ['a'«, \"docsync\"»]\n[[language]]\nname = 'markdown'\n«\n" + definition + "»",
		"their own":    "[language-server.docsync]\ncommand = 'mine'\n[[language]]\nname = 'markdown'\nlanguage-servers = [{ name = 'docsync' }]\n",
		"with a mark":  "\uFEFF# mine\n«\n" + definition + "\n" + entry + "»",
		"their server": "[language-server]\nltex = { command = 'ltex' }\n«\n" + definition + "\n" + entry + "»",
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			var before strings.Builder
			for _, part := range strings.Split(marked, "»") {
				kept, _, _ := strings.Cut(part, "«")
				before.WriteString(kept)
			}
			if eol != "\n" && !strings.Contains(before.String(), "\n") {
				continue
			}
			want := strings.NewReplacer("«", "", "»", "", "\n", eol).Replace(marked)
			for _, text := range []string{strings.ReplaceAll(before.String(), "\n", eol), want} {
				if got, err := withServer(text, "docsync", func() []string { return []string{"one", "two"} }); got != want || err != nil {
					t.Errorf("%s: %q gives\n%q (%v), want\n%q", name, text, got, err, want)
				}
			}
		}
	}
}

func TestSettingsThatCannotBeEditedStayAsTheyAre(t *testing.T) {
	for _, text := range []string{"[[language\n", "language-server = { ltex = { command = 'ltex' } }\n", "language = 3\n", "[[language]]\nname = 'markdown'\nlanguage-servers = 'a'\n"} {
		env := []string{"HOME=" + t.TempDir()}
		if err := os.MkdirAll(filepath.Dir(File(env)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(File(env), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := Install(t.Context(), env, "docsync")
		if now, _ := os.ReadFile(File(env)); err == nil || string(now) != text {
			t.Errorf("%q became %q, with the error %v", text, now, err)
		}
	}
}
