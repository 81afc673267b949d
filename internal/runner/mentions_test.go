//go:build unix

package runner_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

const (
	picture       = "\x89PNG\r\n\x1a\n\x00"
	fileWithFence = "first\n```\n<!-- patch:status -->\nlast\n"
)

// withFiles returns a rig whose prompt mentions some lines, an image and an ignored file.
func withFiles(t *testing.T, kind, script string) *rig.Rig {
	r := rig.WithAgent(t, kind, script)
	r.Write("my file.txt", fileWithFence)
	r.Write("shot.png", picture)
	r.Write(".env", "the password\n")
	r.Write(".gitignore", ".env\n")
	r.Replace("Why?", "Why [this](my%20file.txt#L2-L3), ![that](shot.png) and @.env?")
	return r
}

func wantWarnings(t *testing.T, reply rig.Reply, messages ...string) {
	t.Helper()
	warnings, _ := reply["warnings"].([]any)
	for _, message := range messages {
		if !strings.Contains(reply.Get("warnings"), message) {
			t.Errorf("no warning says %q: %v", message, warnings)
		}
	}
	if len(warnings) != len(messages) {
		t.Errorf("the warnings are %v", warnings)
	}
}

func TestMentionsGoToACommandAsTextAndOnlyOnce(t *testing.T) {
	t.Parallel()
	r := withFiles(t, "command", "cat >~/prompt; echo 'See [it](my%20file.txt).'")
	call := r.Start("run", rig.Doc)
	wantWarnings(t, call.Result(), ".env was not sent: git ignores it", "only the path of shot.png")
	r.WantCount(call.Heard(), "git ignores it", 1)
	r.WantCount(r.Noted("prompt"), "`my file.txt:2-3`:\n\n````\n```\n<!-- patch:status -->\n````\n", 1)
	r.WantCount(r.Noted("prompt"), "the password", 0)

	r.Ask("doc.md", "And [then](https://example.com)?")
	wantWarnings(t, r.Must("run", rig.Doc))
	r.WantCount(r.Noted("prompt"), "<!-- patch:status -->", 0)
}

func TestMentionsGoAsBlocksToAnAgentThatTakesThem(t *testing.T) {
	t.Parallel()
	script := strings.Replace(rig.ACPScript, `"loadSession":true`, `"promptCapabilities":{"image":true,"embeddedContext":true}`, 1)
	r := withFiles(t, "acp", script)
	wantWarnings(t, r.Must("run", rig.Doc), ".env was not sent")
	var sent rig.Reply
	r.Check(json.Unmarshal([]byte(r.Noted("prompt")), &sent))
	for field, want := range map[string]string{
		"1.resource.uri": "file://" + r.Dir + "/my%20file.txt#L2-L3", "1.resource.text": "```\n<!-- patch:status -->\n",
		"2.mimeType": "image/png", "2.data": base64.StdEncoding.EncodeToString([]byte(picture)), "3": "",
	} {
		if got := sent.Get("params.prompt." + field); got != want {
			t.Errorf("block %s is %q, not %q", field, got, want)
		}
	}
	r.WantCount(sent.Get("params.prompt.0.text"), "<!-- patch:status -->", 0)

	r = withFiles(t, "acp", rig.ACPScript)
	wantWarnings(t, r.Must("run", rig.Doc), ".env was not sent", "this agent takes no images")
	r.WantCount(r.Noted("prompt"), `"type":`, 1)
	r.WantCount(r.Noted("prompt"), "patch:status", 1)
}

func TestAnAgentIsKeptFromAttachingFilesByItself(t *testing.T) {
	t.Parallel()
	r := withFiles(t, "command", "cat >~/prompt; echo Answered.")
	r.Write("../home/key", "")
	r.Write("é", "")
	r.Write("guide.md", "@.env#L1\n")
	escaped := []string{"@~/key", "@" + r.Home + "/key.", "@../home/key,", "@no/../.env)", `@"my file.txt"`, `@" .env "`, `@my\ file.txt`, "@\"e\u0301\"",
		"@" + strings.Repeat("a/../", 300) + ".env"}
	const plain = `me@guide.md @Override @scope/package "$@" @@ -1 @@ '@/components'`
	r.Replace("Idle.", "```\n"+strings.Join(escaped, "\n")+"\n"+plain+"\n```")
	r.Ask("doc.md", "Follow @guide.md")
	r.Git("add", ".")
	r.Git("commit", "-qm", "As a clone has it")
	r.Must("run", rig.Doc)
	for _, text := range append(escaped, "@.env#L1", "@.env?", "@guide.md") {
		r.WantCount(r.Noted("prompt"), `\`+text+"\n", 1)
	}
	r.WantOnce(r.Noted("prompt"), plain)
}

func TestASlashCommandKeepsOnlyTheMentionsThatMayBeSent(t *testing.T) {
	t.Parallel()
	const advertise = `send '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"available_commands_update","availableCommands":[{"name":"review","description":""}]}}'; `
	script := strings.Replace(rig.ACPScript, "echo new >~/calls; ", advertise, 1)
	r := withFiles(t, "acp", script)
	r.Write("doc.md", rig.Conversation("/review @shot.png @.env"))
	wantWarnings(t, r.Must("run", rig.Doc), ".env was not sent", "a slash command")
	r.WantCount(r.Noted("prompt"), `"text":"/review @shot.png \\@.env"`, 1)
}

func TestPreflightGivesMentionsAndStoresNone(t *testing.T) {
	t.Parallel()
	r := withFiles(t, "command", "")
	r.Write("my file.txt", "one\nnot for the store\nthree\n")
	for range 2 {
		reply := r.Must("preflight", ipc.Params{IdempotencyKey: "k"})
		wantWarnings(t, reply, ".env was not sent", "only the path of shot.png")
		if want := "[map[lines:2-3 path:my file.txt text:not for the store\nthree\n] map[path:shot.png text:<nil>]]"; reply.Get("mentions") != want {
			t.Errorf("the mentions are %s", reply.Get("mentions"))
		}
	}
	files, err := os.ReadDir(r.Path(".git/docsync"))
	r.Check(err)
	for _, file := range files {
		r.WantCount(r.Read(".git/docsync/"+file.Name()), "not for the store", 0)
	}
}

func TestThePersonIsWarnedOfAMentionThatAPaneDoesNotGet(t *testing.T) {
	t.Parallel()
	r := withFiles(t, "command", "")
	r.StartPaneAgent()
	r.AwaitText(r.Start("run", rig.Doc).Heard, ".env was not sent")
}
