package edit

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var errMisfit = errors.New("the agent's diff does not fit it")

func (p Patch) effect(on file) effect {
	if on.unread != nil {
		return cannotTell(on.unread, string(p))
	}
	before, remark := strings.TrimPrefix(on.text, "\ufeff"), ""
	if !strings.Contains(string(p), "\r") {
		before, remark = withoutReturns(before)
	}
	after, err := p.apply(before)
	if err != nil {
		return cannotTell(err, string(p))
	}
	e := effect{verb: changes, difference: compare(before, after)}
	e.remark = cmp.Or(remark, e.remark)
	return e
}

func (p Patch) apply(text string) (string, error) {
	hunks, err := p.parse()
	if err != nil {
		return "", err
	}
	lines := slices.Collect(strings.Lines(text))
	var after []string
	from := 0
	for _, h := range hunks {
		end := h.start + len(h.old)
		if h.start < from || end > len(lines) {
			return "", errMisfit
		}
		indentation, fits := lostIndentation(h.old, lines[h.start:end])
		if !fits {
			return "", errMisfit
		}
		after = append(after, lines[from:h.start]...)
		for _, line := range h.new {
			switch {
			case line.kept >= 0:
				after = append(after, lines[h.start+line.kept])
			case isBlank(line.text):
				after = append(after, line.text)
			default:
				after = append(after, indentation+line.text)
			}
		}
		from = end
	}
	return strings.Join(append(after, lines[from:]...), ""), nil
}

// lostIndentation returns the white space that each of the file's lines has in front of a hunk's.
func lostIndentation(hunks, files []string) (indentation string, fits bool) {
	isKnown := false
	for i, line := range hunks {
		if isBlank(line) && isBlank(files[i]) {
			continue
		}
		lost, endsAlike := strings.CutSuffix(files[i], line)
		differsFromEarlierLines := isKnown && lost != indentation
		if !endsAlike || !isBlank(lost) || differsFromEarlierLines {
			return "", false
		}
		indentation, isKnown = lost, true
	}
	return indentation, true
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// A hunk is one part of a Patch. Its lines have their line ends.
type hunk struct {
	start int // the index of its first old line in the file
	old   []string
	new   []newLine
}

type newLine struct {
	text string
	kept int // the index in old of a line of context, or -1
}

var oldRange = regexp.MustCompile(`^@@ -(\d{1,9})(,0 )?`)

func (p Patch) parse() (hunks []hunk, _ error) {
	lines := slices.Collect(strings.Lines(string(p)))
	for i, line := range lines {
		if header := oldRange.FindStringSubmatch(line); header != nil {
			start, _ := strconv.Atoi(header[1])
			if hasOldLines := header[2] == ""; hasOldLines {
				start--
			}
			hunks = append(hunks, hunk{start: start})
			continue
		}
		if len(hunks) == 0 {
			return nil, errMisfit
		}
		h, text := &hunks[len(hunks)-1], line[1:]
		if i+1 < len(lines) && lines[i+1][0] == '\\' {
			text = strings.TrimSuffix(text, "\n")
		}
		switch line[0] {
		case ' ':
			h.new = append(h.new, newLine{text, len(h.old)})
			h.old = append(h.old, text)
		case '-':
			h.old = append(h.old, text)
		case '+':
			h.new = append(h.new, newLine{text, -1})
		case '\\': // It says that the line above has no line end.
		default:
			return nil, errMisfit
		}
	}
	return hunks, nil
}
