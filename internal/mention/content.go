package mention

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The most bytes that the mentions of one turn send.
const (
	mostText   = 1 << 20
	mostImages = 5 << 20
)

// A pathOnly is why the agent is told where a file is, and gets nothing of its content.
type pathOnly string

func (why pathOnly) Error() string { return string(why) }

const (
	errTooMuchText   pathOnly = "a turn sends at most 1 MiB of text; choose some lines, as in @app.log:100-200"
	errTooManyImages pathOnly = "a turn sends at most 5 MiB of images"
	errBinary        pathOnly = "it is neither text nor a PNG, JPEG, GIF or WebP image"
)

// imageTypes are those that models take.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// A content is a file that is open, and whose kind is known from its first bytes.
type content struct {
	imageType string // "" for text
	reader    *bufio.Reader
}

// sniff finds out what a file holds. Text is then read as UTF-8, whatever byte order mark it has.
func sniff(file io.Reader) (content, error) {
	const enough = 8000 // as git takes
	raw := bufio.NewReaderSize(file, enough)
	start, _ := raw.Peek(enough) // a short file is no fault, and any other comes again when it is read
	kind := http.DetectContentType(start)
	if slices.Contains(imageTypes, kind) {
		return content{imageType: kind, reader: raw}, nil
	}
	decoded := bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(unicode.UTF8.NewDecoder())), enough)
	start, _ = decoded.Peek(enough)
	if kind == "application/pdf" || bytes.IndexByte(start, 0) >= 0 {
		return content{}, errBinary
	}
	return content{reader: decoded}, nil
}

func (c content) image(room int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(c.reader, int64(room)+1))
	if len(data) > room {
		return nil, errTooManyImages
	}
	return data, withoutPath(err)
}

// text returns the wanted lines, and which they are if the file ends among them. It holds no others in memory.
func (c content) text(ctx context.Context, wanted Lines, room int) (string, Lines, error) {
	var text []byte
	lastSeen := 0
	for line := 1; wanted.areAll() || line <= wanted.Last; {
		piece, err := c.reader.ReadSlice('\n')
		if len(piece) > 0 {
			lastSeen = line
		}
		if line >= wanted.First {
			text = append(text, piece...)
		}
		if len(text) > room {
			return "", wanted, errTooMuchText
		}
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case ctx.Err() != nil:
			return "", wanted, ctx.Err()
		case err == nil:
			line++
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", wanted, withoutPath(err)
		}
	}
	if lastSeen < wanted.First {
		return "", wanted, fmt.Errorf("the file ends at line %d", lastSeen)
	}
	return string(bytes.ToValidUTF8(text, []byte("\uFFFD"))), Lines{wanted.First, min(wanted.Last, lastSeen)}, nil
}
