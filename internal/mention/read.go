package mention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"docsync/internal/process"
	"docsync/ipc"
)

// A File is what one mention sends. Its Path is the file's real name.
type File struct {
	Target
	Text string
	// Image is set, with its media type, in place of Text.
	Image     []byte
	ImageType string
	// Withheld, unless empty, says why only the path goes.
	Withheld string
}

// mostMentions bounds the work, and the warnings, that a pasted index of links can cause.
const mostMentions = 100

// A claim is a mention that has been followed to a file, or to the reason why it leads to none.
type claim struct {
	typed, real Target
	err         error
}

// Read returns the files that may be sent for a document's mentions, each once, and a warning for each of the others.
func (t Tree) Read(ctx context.Context, document string, mentions []Mention) (files []File, warnings []ipc.Warning) {
	claims := t.follow(document, mentions)
	if len(claims) > mostMentions {
		warnings = append(warnings, notSent(claims[mostMentions].typed.String(), fmt.Sprintf("only a turn's first %d mentions count", mostMentions)))
		claims = claims[:mostMentions]
	}
	var names []string
	for _, c := range claims {
		if c.err == nil {
			names = append(names, c.real.Path)
		}
	}
	verdicts := t.admit(ctx, names)

	left := room{text: mostText, images: mostImages}
	for _, c := range claims {
		file, err := File{Target: c.real}, c.err
		if err == nil {
			err = verdicts[c.real.Path]
		}
		if err == nil {
			err = t.fill(ctx, &file, &left)
		}
		_, goesAsPath := errors.AsType[pathOnly](err)
		switch {
		case err == nil:
			files = append(files, file)
		case goesAsPath:
			file.Withheld = err.Error()
			files, warnings = append(files, file), append(warnings, OnlyPathSent(c.typed.String(), file.Withheld))
		default:
			warnings = append(warnings, notSent(c.typed.String(), err.Error()))
		}
	}
	return files, warnings
}

// ReadAsText is Read for an agent that gets its turn from preflight, and so can be shown no image.
func (t Tree) ReadAsText(ctx context.Context, document string, mentions []Mention) (texts []ipc.Mention, warnings []ipc.Warning) {
	files, warnings := t.Read(ctx, document, mentions)
	for _, file := range files {
		text := ipc.Mention{Path: file.Path}
		if !file.Lines.areAll() {
			text.Lines = file.Lines.String()
		}
		switch {
		case file.Withheld != "":
		case file.ImageType != "":
			warnings = append(warnings, OnlyPathSent(file.Path, "preflight gives an agent only text"))
		default:
			text.Text = &file.Text
		}
		texts = append(texts, text)
	}
	return texts, warnings
}

// follow leaves out repetitions, and the words after an "@" that were not meant as files. It stops after one claim too many.
func (t Tree) follow(document string, mentions []Mention) (claims []claim) {
	for _, m := range mentions {
		c := t.firstReading(m)
		if c.real.Path == document {
			c.err = errConversation
		}
		isOnlyAName := m.MayBeName && errors.Is(c.err, errMissing) && !t.startsInFolder(c.typed.Path)
		isRepeated := slices.ContainsFunc(claims, func(earlier claim) bool {
			return earlier.typed == c.typed || c.err == nil && earlier.real == c.real
		})
		if !isOnlyAName && !isRepeated {
			claims = append(claims, c)
		}
		if len(claims) > mostMentions {
			break
		}
	}
	return claims
}

func (t Tree) firstReading(m Mention) (c claim) {
	for _, reading := range m.Readings {
		c = claim{typed: reading, real: reading}
		c.real.Path, c.err = t.locate(reading.Path)
		namesNothing := errors.Is(c.err, errMissing) || errors.Is(c.err, errAbsolute) || strings.HasPrefix(reading.Path, "../")
		if !namesNothing {
			break
		}
	}
	return c
}

// startsInFolder tells "@src/nothing" from "@scope/package".
func (t Tree) startsInFolder(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	_, err := t.locate(first)
	return errors.Is(err, errFolder)
}

// room is how many more bytes a turn may send.
type room struct{ text, images int }

// fill reads a file that has been admitted.
func (t Tree) fill(ctx context.Context, file *File, left *room) error {
	opened, err := t.open(file.Path)
	if err != nil {
		return err
	}
	defer opened.Close()
	content, err := sniff(opened)
	if err != nil {
		return err
	}
	file.ImageType = content.imageType
	if file.ImageType != "" {
		file.Lines = Lines{}
		file.Image, err = content.image(left.images)
	} else {
		file.Text, file.Lines, err = content.text(ctx, file.Lines, left.text)
	}
	left.text, left.images = left.text-len(file.Text), left.images-len(file.Image)
	return err
}

// notSent is the warning for a mention of which the agent gets nothing.
func notSent(what, why string) ipc.Warning {
	return ipc.Warning{Code: "mention_not_sent", Message: shown(what) + " was not sent: " + why}
}

// OnlyPathSent is the warning for a file that the agent has to open by itself.
func OnlyPathSent(what, why string) ipc.Warning {
	return ipc.Warning{Code: "mention_path_only", Message: "only the path of " + shown(what) + " was sent: " + why}
}

func shown(name string) string { return process.Shorten(process.OneLine(name), 200) }
