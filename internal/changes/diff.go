package changes

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/ascii85"
	"fmt"
	"strings"
	"unicode/utf8"

	"docsync/internal/edit"
	"docsync/internal/process"
	"docsync/patch"
)

// A diffWriter writes changes as `git diff --binary` would, but of the bytes that the work tree had.
// Git's own would show what its filters and the person's settings make of them.
type diffWriter struct {
	strings.Builder
	kept contents
	// usesSHA256 says how the repository names objects. Git checks a binary patch by those names.
	usesSHA256 bool
}

// isText reports whether bytes can be shown, and sent as JSON, as they are.
func isText(data []byte) bool { return bytes.IndexByte(data, 0) < 0 && utf8.Valid(data) }

func gitMode(f file) string {
	switch {
	case f.isLink():
		return gitLink
	case f.isExecutable():
		return gitExecutable
	}
	return gitFile
}

// write adds a change whose bytes are known, and returns the line, from 1, at which each changed place starts in the later text.
func (d *diffWriter) write(c change) (lines []int) {
	if c.kind() == changed && c.Before.isLink() != c.After.isLink() {
		d.write(change{Path: c.Path, Before: c.Before})
		return d.write(change{Path: c.Path, After: c.After})
	}
	hasSameBytes := c.Before.hasBytesOf(c.After)
	if hasSameBytes && gitMode(c.Before) == gitMode(c.After) {
		return nil // Git has no words for other permissions.
	}
	from, to := quoteName("a/"+c.Path), quoteName("b/"+c.Path)
	fmt.Fprintf(d, "diff --git %s %s\n", from, to)
	unchangedMode := ""
	switch {
	case c.kind() == added:
		fmt.Fprintf(d, "new file mode %s\n", gitMode(c.After))
		from = "/dev/null"
	case c.kind() == removed:
		fmt.Fprintf(d, "deleted file mode %s\n", gitMode(c.Before))
		to = "/dev/null"
	case gitMode(c.Before) != gitMode(c.After):
		fmt.Fprintf(d, "old mode %s\nnew mode %s\n", gitMode(c.Before), gitMode(c.After))
	default:
		unchangedMode = " " + gitMode(c.After)
	}
	if hasSameBytes {
		return nil
	}

	before, after := d.kept[c.Before.Hash], d.kept[c.After.Hash]
	if !isText(before) || !isText(after) {
		fmt.Fprintf(d, "index %s..%s%s\nGIT binary patch\n", d.objectName(c.Before), d.objectName(c.After), unchangedMode)
		d.writeLiteral(after)
		d.writeLiteral(before)
		return nil
	}
	fmt.Fprintf(d, "index %.7s..%.7s%s\n", d.objectName(c.Before), d.objectName(c.After), unchangedMode)
	old, next := edit.DiffLines(string(before)), edit.DiffLines(string(after))
	runs := patch.Diff(old, next)
	if len(runs) > 0 {
		fmt.Fprintf(d, "--- %s\n+++ %s\n%s", endedName(from), endedName(to), patch.Unified(old, next, runs))
	}
	for _, run := range runs {
		lines = append(lines, max(1, min(run.New.Start+1, len(next))))
	}
	return lines
}

// quoteName quotes a name as git does, if it has to be.
func quoteName(name string) string {
	if quoted := process.QuoteForGit(name); quoted != `"`+name+`"` {
		return quoted
	}
	return name
}

// endedName shows where a name with a space ends.
func endedName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

func (d *diffWriter) objectName(f file) string {
	hash := sha1.New()
	if d.usesSHA256 {
		hash = sha256.New()
	}
	if !f.Exists {
		return strings.Repeat("00", hash.Size())
	}
	fmt.Fprintf(hash, "blob %d\x00", len(d.kept[f.Hash]))
	hash.Write(d.kept[f.Hash])
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// writeLiteral adds one side of a binary patch: the bytes, deflated, in lines of base 85 that start with their length.
func (d *diffWriter) writeLiteral(data []byte) {
	const lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var deflated bytes.Buffer
	deflater := zlib.NewWriter(&deflated)
	_, _ = deflater.Write(data) // A buffer takes everything.
	deflater.Close()
	fmt.Fprintf(d, "literal %d\n", len(data))
	for deflated.Len() > 0 {
		line := deflated.Next(len(lengths))
		d.WriteByte(lengths[len(line)-1])
		d.writeBase85(line)
		d.WriteByte('\n')
	}
	d.WriteByte('\n')
}

// writeBase85 writes Ascii85 with git's digits, in whole groups and with no short form for zeros.
func (d *diffWriter) writeBase85(data []byte) {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	for len(data) > 0 {
		var group [4]byte
		var encoded [5]byte
		data = data[copy(group[:], data):]
		if ascii85.Encode(encoded[:], group[:]) < len(encoded) {
			copy(encoded[:], "!!!!!")
		}
		for _, digit := range encoded {
			d.WriteByte(digits[digit-'!'])
		}
	}
}
