package deliver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// slackAPI calls the four Web API methods that delivery needs.
type slackAPI struct {
	ctx    context.Context
	target Target
}

type slackError struct {
	Failure
	code     string // Slack's, if it gave one
	noEffect bool   // the call provably changed nothing
}

type slackReply struct {
	OK       *bool  `json:"ok"`
	Error    string `json:"error"`
	TS       string `json:"ts"`
	Messages []struct {
		TS       string `json:"ts"`
		Metadata struct {
			Payload map[string]any `json:"event_payload"`
		} `json:"metadata"`
	} `json:"messages"`
	HasMore bool `json:"has_more"`
	Paging  struct {
		Cursor string `json:"next_cursor"`
	} `json:"response_metadata"`
}

var (
	// Slack's docs say of the first two that the operation may partly have succeeded.
	inconclusive = map[string]bool{"internal_error": true, "fatal_error": true, "service_unavailable": true, "request_timeout": true}
	passing      = map[string]bool{"ratelimited": true, "rate_limited": true, "team_added_to_org": true, "org_login_required": true}
	uneditable   = map[string]bool{"message_not_found": true, "cant_update_message": true, "edit_window_closed": true}
	threadClosed = map[string]bool{"thread_not_found": true, "cannot_reply_to_message": true, "restricted_action_thread_locked": true}
	// These refuse a message's content, which another form of it may get round.
	badContent = map[string]bool{"invalid_blocks": true, "invalid_blocks_format": true, "msg_blocks_too_long": true, "msg_too_long": true}
	badToken   = map[string]bool{"invalid_auth": true, "not_authed": true, "account_inactive": true, "token_revoked": true, "token_expired": true, "not_allowed_token_type": true}

	remedies = map[string]string{
		"not_in_channel":    "Invite the app to the channel.",
		"channel_not_found": "Check channel in the settings, and invite the app to it.",
		"is_archived":       "Unarchive the channel, or choose another.",
		"no_permission":     "Invite the app to the channel, and check that it may post there.",
		"restricted_action": "Ask the workspace's admin to let the app post in the channel.",
	}

	codePattern = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)
)

// remedy says what to do about a method's refusal.
func (a slackAPI) remedy(method, code string) string {
	switch {
	case badToken[code]:
		return `Set token to the app's current bot token, "xoxb-…".`
	case badContent[code]:
		return "Slack does not take this message even as plain text; the document has it."
	case code == "missing_scope":
		return "Give the app the scopes chat:write and " + historyScope(a.target.Channel) + ", and reinstall it."
	}
	return cmp.Or(remedies[code], "Slack's reference for "+method+" says what that error means.")
}

// historyScope names the scope that reads a channel. The first letter of an id tells only part of its kind.
func historyScope(channel string) string {
	if strings.HasPrefix(channel, "D") {
		return "im:history"
	}
	return "channels:history (groups:history for a private channel, mpim:history for a group's direct messages)"
}

// post creates a message, and returns its TS.
func (a slackAPI) post(i intent, content forms) (string, *slackError) {
	args := url.Values{"mrkdwn": {"false"}, "unfurl_links": {"false"}, "unfurl_media": {"false"}}
	args.Set("metadata", fmt.Sprintf(`{"event_type":"docsync_message","event_payload":{"tag":%q}}`, i.Tag))
	if i.Thread != "" {
		args.Set("thread_ts", i.Thread)
	}
	r, err := a.write("chat.postMessage", args, content)
	if err == nil && r.TS == "" {
		err = &slackError{Failure: Failure{Message: "Slack did not say which message it had posted", Hint: willRetry}}
	}
	return r.TS, err
}

func (a slackAPI) update(ts string, content forms) *slackError {
	_, err := a.write("chat.update", url.Values{"ts": {ts}}, content)
	return err
}

// write sends the first form of a message whose content Slack does not refuse.
// All forms share one timeout, since a lookup measures its patience from the first.
func (a slackAPI) write(method string, args url.Values, content forms) (r slackReply, err *slackError) {
	ctx, cancel := context.WithTimeout(a.ctx, a.target.timeout())
	defer cancel()
	a.ctx = ctx
	for _, form := range content {
		maps.Copy(args, form)
		r, err = a.call(method, args)
		if err == nil || !badContent[err.code] {
			break
		}
	}
	return r, err
}

// mostPages ends a search that Slack would let go on for ever.
const mostPages = 100

// find goes on with the search for the message that i created. It returns that
// message's TS, or "" if there is none, and how far the search has come.
func (a slackAPI) find(i intent) (ts string, reached search, err *slackError) {
	reached = i.Search
	for reached.Pages < mostPages {
		if reached.Cursor == "" {
			reached.Began = time.Now()
		}
		page, err := a.call(pageRequest(i, reached))
		switch {
		case err == nil:
		case err.code == "thread_not_found" && !reached.InChannel:
			reached.InChannel, reached.Cursor = true, ""
			continue
		case err.code == "invalid_cursor" && reached.Cursor != "": // cursors expire
			reached.Cursor = ""
			continue
		default:
			return "", reached, err
		}
		for _, m := range page.Messages {
			if m.Metadata.Payload["tag"] == i.Tag {
				return m.TS, reached, nil
			}
		}
		if page.Paging.Cursor == "" && !page.HasMore {
			return "", reached, nil
		}
		reached.Cursor = page.Paging.Cursor
		reached.Pages++
	}
	return "", reached, &slackError{Failure: Failure{Message: "there are too many messages to search", Permanent: true}}
}

// pageRequest asks for the next page of a search.
func pageRequest(i intent, s search) (method string, args url.Values) {
	args = url.Values{"include_all_metadata": {"true"}, "limit": {"200"}}
	if s.Cursor != "" {
		args.Set("cursor", s.Cursor)
	}
	if i.Thread != "" && !s.InChannel {
		args.Set("ts", i.Thread)
		args.Set("oldest", cmp.Or(i.After, i.Thread))
		return "conversations.replies", args
	}
	// Only our own clock says when this was, so allow for a wrong time zone.
	args.Set("oldest", strconv.FormatInt(i.At.Add(-24*time.Hour).Unix(), 10))
	return "conversations.history", args
}

// call sends a form, the one encoding that every method accepts.
func (a slackAPI) call(method string, args url.Values) (slackReply, *slackError) {
	args.Set("channel", a.target.Channel)
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Authorization": {"Bearer " + a.target.Token}}
	r := request(a.ctx, a.target, a.target.address()+"/"+method, header, []byte(args.Encode()), 32<<20)

	var body slackReply
	understood := json.Unmarshal(r.body, &body) == nil && body.OK != nil
	if r.status == http.StatusOK && understood && *body.OK {
		return body, nil
	}
	err := &slackError{Failure: Failure{Hint: willRetry, RetryAfter: r.retryAfter}}
	switch {
	case r.status == 0:
		err.Message, err.noEffect = fmt.Sprintf("Slack did not answer %s: %s", method, r.problem), !r.connected
	case r.status == http.StatusTooManyRequests:
		err.Message, err.noEffect = "Slack is limiting the rate of "+method, true
	case r.status < 500 && understood && codePattern.MatchString(body.Error):
		err.Message, err.code = fmt.Sprintf("Slack refused %s: %s", method, body.Error), body.Error
		err.noEffect = !inconclusive[err.code]
		err.Permanent = err.noEffect && !passing[err.code]
		if err.Permanent {
			err.Hint = a.remedy(method, err.code)
		}
	default:
		err.Message = fmt.Sprintf("Slack's reply to %s, with status %d, cannot be read", method, r.status)
		err.noEffect = r.status/100 == 3 || r.status/100 == 4
	}
	return slackReply{}, err
}
