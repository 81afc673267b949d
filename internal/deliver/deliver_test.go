package deliver

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"time"
)

var secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("thirty-two bytes for these tests"))

// A store holds one document's states. beforeSave, if set, can fail a save.
type store struct {
	turns      map[string][]byte
	document   []byte
	beforeSave func() (keep bool, err error)
}

type turnState struct {
	*store
	key string
}

func newStore() *store                  { return &store{turns: map[string][]byte{}} }
func (s *store) state(key string) State { return turnState{s, key} }
func (s turnState) Turn() []byte        { return s.turns[s.key] }
func (s turnState) Document() []byte    { return s.document }

func (s turnState) Save(turn, document []byte) (err error) {
	keep := true
	if s.beforeSave != nil {
		keep, err = s.beforeSave()
	}
	if keep {
		s.turns[s.key], s.document = turn, document
	}
	return err
}

func message(turn string, phase Phase) Message {
	m := Message{ID: turn + "." + string(phase), Phase: phase, Path: "plan.md", Turn: turn, Topic: "speed", Prompts: []string{"Why?"}, Time: time.Unix(1e9, 0)}
	if phase == Answered {
		m.Text = "Answer " + turn
	}
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRetry(t *testing.T, err error) {
	t.Helper()
	if f := failure(t, err); f.Permanent || f.Unknown {
		t.Fatalf("got %+v, want a failure that passes", f)
	}
}

// failure checks that err is a Failure with a remedy and no secret.
func failure(t *testing.T, err error) *Failure {
	t.Helper()
	f, ok := errors.AsType[*Failure](err)
	if !ok || f.Message == "" || f.Hint == "" {
		t.Fatalf("got %#v, want a Failure with a hint", err)
	}
	for _, hidden := range []string{secret[6:], "slacktest", "hush"} {
		if strings.Contains(f.Message+f.Hint, hidden) {
			t.Errorf("%q is in %+v", hidden, f)
		}
	}
	return f
}

func TestValidate(t *testing.T) {
	const url = "http://127.0.0.1:9000/hush"
	for _, good := range []Target{
		{Kind: "webhook", URL: url},
		{Kind: "webhook", URL: url, Secret: secret, Timeout: "30s"},
		{Kind: "slack", Token: "hush", Channel: "C1"},
	} {
		must(t, good.Validate())
	}
	for words, bad := range map[string]Target{
		"kind is unknown":    {Kind: "mail"},
		"url is not":         {Kind: "webhook", URL: "hush.example/turns"},
		"http or https":      {Kind: "webhook", URL: "http://hush:%"},
		"timeout":            {Kind: "webhook", URL: url, Timeout: "hush"},
		"secret is not":      {Kind: "webhook", URL: url, Secret: "hush"},
		"channel have no":    {Kind: "webhook", URL: url, Token: "hush"},
		"secret has no":      {Kind: "slack", Secret: "hush"},
		"token is missing":   {Kind: "slack", Channel: "C1"},
		"malformed":          {Kind: "slack", Channel: "C1", Token: "hush\n"},
		"not a channel's id": {Kind: "slack", Channel: "#hush", Token: "hush"},
		"incoming webhook":   {Kind: "slack", URL: "https://hooks.slack.com/services/hush"},
		"unencrypted":        {Kind: "slack", Channel: "C1", Token: "hush", URL: "http://slack.example/api"},
	} {
		if f := failure(t, bad.Validate()); !f.Permanent || !strings.Contains(f.Message, words) {
			t.Errorf("got %+v, want %q", f, words)
		}
	}
}

func TestIDNamesTheDestinationAlone(t *testing.T) {
	ids := map[string]bool{}
	for _, same := range [][2]Target{
		{{Kind: "webhook", URL: "https://me:hush@a.example/hush?hush", Secret: secret}, {Kind: "webhook", URL: "https://a.example/hush?hush"}},
		{{Kind: "webhook", URL: "https://a.example/b"}, {Kind: "webhook", URL: "https://a.example/b", Timeout: "1s"}},
		{{Kind: "slack", Channel: "C1", Token: "hush"}, {Kind: "slack", Channel: "C1", URL: "https://slack.com/api/"}},
		{{Kind: "slack", Channel: "C2"}, {Kind: "slack", Channel: "C2"}},
	} {
		id := same[0].ID()
		if id != same[1].ID() || ids[id] || strings.Contains(id, "hush") {
			t.Errorf("%s and %s", id, same[1].ID())
		}
		ids[id] = true
	}
}
