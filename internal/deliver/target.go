package deliver

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Target is one [[deliver]] table of the settings.
type Target struct {
	Kind    string `toml:"kind"`    // webhook or slack
	URL     string `toml:"url"`     // for slack, the Web API's base, which has a default
	Secret  string `toml:"secret"`  // webhook: the signing key; without one, nothing is signed
	Token   string `toml:"token"`   // slack: a bot token
	Channel string `toml:"channel"` // slack: a channel's id
	Timeout string `toml:"timeout"` // of each request
}

// The kinds of target, as the settings spell them.
const (
	kindWebhook = "webhook"
	kindSlack   = "slack"
)

// Standard Webhooks recommends 15 to 30 seconds.
const defaultTimeout = 15 * time.Second

var (
	channelPattern = regexp.MustCompile(`^[CGD][A-Z0-9]+$`)
	tokenPattern   = regexp.MustCompile(`^[!-~]+$`)
)

// Validate checks the settings, without using the network. It quotes no value
// but the kind, since a secret may have been pasted into the wrong line.
func (t Target) Validate() error {
	bad := func(problem, hint string) error {
		return &Failure{Message: fmt.Sprintf("[[deliver]] of kind %q: %s", t.Kind, problem), Hint: hint, Permanent: true}
	}
	if t.Kind != kindWebhook && t.Kind != kindSlack {
		return bad("the kind is unknown", `Use "webhook" or "slack".`)
	}
	if d, err := time.ParseDuration(t.Timeout); t.Timeout != "" && (err != nil || d <= 0) {
		return bad("timeout is not a positive duration", `Write it like "15s".`)
	}
	u, err := url.Parse(t.address())
	isHTTP := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || u.Hostname() == "" {
		return bad("url is not an http or https address", `Write it like "https://example.com/turns".`)
	}
	if t.Kind == kindWebhook {
		if t.Token != "" || t.Channel != "" {
			return bad("token and channel have no effect", `Remove them, or set kind = "slack".`)
		}
		if key := t.key(); t.Secret != "" && (len(key) < 24 || len(key) > 64) {
			return bad("secret is not 24 to 64 bytes in base64", `Make one with: echo "whsec_$(openssl rand -base64 32)"`)
		}
		return nil
	}
	switch {
	case t.Secret != "":
		return bad("secret has no effect", "Give the bot token as token.")
	case u.Hostname() == "hooks.slack.com":
		return bad("an incoming webhook cannot edit its messages", "Remove url, and set token and channel.")
	case !tokenPattern.MatchString(t.Token):
		return bad("token is missing or malformed", `Set token to the app's bot token, "xoxb-…".`)
	case !channelPattern.MatchString(t.Channel):
		return bad("channel is not a channel's id", `Copy the id, such as "C0123456789", from the end of the channel's link. A name does not work.`)
	case u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback():
		return bad("url would send the token unencrypted", "Use https, or remove url.")
	}
	return nil
}

// ID names the destination, and can be shown. It stays the same when the
// secret or token changes. The URL's path, often a secret too, is hashed.
func (t Target) ID() string {
	where, name := t.address(), t.Channel
	if u, err := url.Parse(where); err == nil {
		u.User = nil
		where, name = u.String(), cmp.Or(name, u.Host)
	}
	sum := sha256.Sum256([]byte(where))
	return fmt.Sprintf("%s/%s/%x", t.Kind, name, sum[:4])
}

// Wants reports whether Send does anything with the messages of a phase.
func (t Target) Wants(p Phase) bool { return p == Answered || t.Kind == kindSlack }

func (t Target) address() string {
	if t.Kind == kindSlack {
		return strings.TrimSuffix(cmp.Or(t.URL, "https://slack.com/api"), "/")
	}
	return t.URL
}

func (t Target) timeout() time.Duration {
	d, _ := time.ParseDuration(t.Timeout) // Validate has refused all but a duration and ""
	return cmp.Or(d, defaultTimeout)
}

// key decodes the secret, or returns nil.
func (t Target) key() []byte {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(t.Secret, "whsec_"))
	if err != nil {
		return nil
	}
	return key
}
