package process

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote quotes s for a shell, in printable characters alone.
func Quote(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isObeyed) {
		// Backslashes go outside the quotes, because fish reads them inside.
		return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(s) + "'"
	}
	var out strings.Builder
	for _, b := range []byte(s) {
		if b < utf8.RuneSelf && !special(rune(b)) {
			out.WriteByte(b)
		} else {
			fmt.Fprintf(&out, `\%03o`, b)
		}
	}
	return "$'" + out.String() + "'"
}

// QuoteForGit puts a name in double quotes, with the escapes that git reads in patches and attribute files.
func QuoteForGit(name string) string {
	var quoted strings.Builder
	for _, b := range []byte(name) {
		switch {
		case b == '"' || b == '\\':
			quoted.WriteString(`\` + string(b))
		case b < ' ' || b > '~':
			fmt.Fprintf(&quoted, `\%03o`, b)
		default:
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}
