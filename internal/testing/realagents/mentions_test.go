//go:build agents && linux

package realagents

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"docsync/internal/testing/model"
)

// sentToModel returns all that the agent has sent the model since the last turn began.
func (r *Rig) sentToModel() string {
	bodies := r.Model.Chores()
	for _, request := range r.Model.Requests() {
		bodies = append(bodies, request.Body)
	}
	return strings.Join(bodies, "\n")
}

func TestMentionsReachTheModelAndPrivateFilesDoNot(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 16))); err != nil {
		t.Fatal(err)
	}
	const private = `@.env @~/key @../home/key @to-key @"my secret" @.git/description `
	Each(t, func(t *testing.T, a *Agent) {
		r := New(t, a)
		r.Write(".gitignore", ".env\nmy secret\n")
		for _, name := range []string{".env", "../home/key", "my secret", ".git/description"} {
			r.Write(name, "PRIVATE "+name+"\n")
		}
		r.Check(os.Symlink("../home/key", r.Path("to-key")))
		r.Write("shot.png", picture.String())
		r.Write("lines.txt", "LINE-ONE\nLINE-TWO\nLINE-THREE\n")
		r.Write("whole.txt", "WHOLE-FILE\n"+private+"\n")
		turn := func(prompt string) (body string) {
			t.Helper()
			r.Run(prompt, model.Say("Seen.")).Must()
			if _, leaked, found := strings.Cut(r.sentToModel(), "PRIVATE "); found {
				t.Errorf("after %q the model has %.20s", prompt, leaked)
			}
			return r.Model.Requests()[0].Body
		}

		body := turn("Compare @whole.txt with [this](lines.txt#L2) and ![that](shot.png), and " + private)
		for part, want := range map[string]int{"WHOLE-FILE": 1, "LINE-TWO": 1, "LINE-ONE": 0, base64.StdEncoding.EncodeToString(picture.Bytes()): 1} {
			if got := strings.Count(body, part); got != want {
				t.Errorf("the model has %s %d times in:\n%.5000s", part, got, body[strings.LastIndex(body, "Compare "):])
			}
		}
		// An agent may look only at the last block of a prompt, which is now a file, and then the text.
		turn("Again @whole.txt")
		turn("And in code:\n\n```\n" + private + "\n```")
	})
}
