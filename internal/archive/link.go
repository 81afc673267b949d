package archive

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"docsync/patch"
)

var (
	linkForm = regexp.MustCompile(`^\[Earlier turns\]\(<?(.*?)>?\)[ \t]*$`)
	escape   = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

func isLink(line string) bool { return linkForm.MatchString(line) }

// Target returns a relative path as the address of a link, for [patch.Document.FormatSummary].
func Target(path string) string {
	var target strings.Builder
	for _, r := range path {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./", r) {
			target.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&target, "%%%02X", b)
		}
	}
	return target.String()
}

// Linked returns the path that a document's summary links to, from the document's folder, or "".
func Linked(doc *patch.Document) string {
	summary := doc.Summary()
	if summary.Len() == 0 {
		return ""
	}
	found := linkForm.FindStringSubmatch(doc.Line(summary.End - 1))
	if found == nil {
		return ""
	}
	return escape.ReplaceAllStringFunc(found[1], func(code string) string {
		b, _ := hex.DecodeString(code[1:]) // the pattern has only hex digits
		return string(b)
	})
}

// Relink returns the edit that points a document's summary at another path. The summary must have a link.
func Relink(doc *patch.Document, path string) patch.Edit {
	return patch.Edit{Line: doc.Summary().End - 1, Delete: 1, Text: "[Earlier turns](" + Target(path) + ")\n"}
}
