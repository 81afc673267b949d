package deliver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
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

	remedies = map[string]string{
		"not_in_channel":    "Invite the app to the channel.",
		"channel_not_found": "Check channel in the settings, and invite the app to it.",
		"is_archived":       "Unarchive the channel, or choose another.",
		"missing_scope":     "Give the app the scopes chat:write and channels:history (groups:history for a private channel), and reinstall it.",
	}

	codePattern = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)
)

// post creates a message, and returns its TS.
func (a slackAPI) post(i intent, content url.Values) (string, *slackError) {
	content.Set("metadata", fmt.Sprintf(`{"event_type":"docsync_message","event_payload":{"tag":%q}}`, i.Tag))
	content.Set("mrkdwn", "false")
	content.Set("unfurl_links", "false")
	content.Set("unfurl_media", "false")
	if i.Thread != "" {
		content.Set("thread_ts", i.Thread)
	}
	r, err := a.call("chat.postMessage", content)
	if err == nil && r.TS == "" {
		err = &slackError{Failure: Failure{Message: "Slack did not say which message it had posted", Hint: willRetry}}
	}
	return r.TS, err
}

func (a slackAPI) update(ts string, content url.Values) *slackError {
	content.Set("ts", ts)
	_, err := a.call("chat.update", content)
	return err
}

// find returns the TS of the message that i created, or "" if there is none.
func (a slackAPI) find(i intent) (string, *slackError) {
	if i.Thread != "" {
		ts, err := a.search("conversations.replies", url.Values{"ts": {i.Thread}, "oldest": {cmp.Or(i.After, i.Thread)}}, i.Tag)
		// With its thread deleted, the message can only be in the channel.
		if err == nil || err.code != "thread_not_found" {
			return ts, err
		}
	}
	// Only our own clock says when this was, so allow for a wrong time zone.
	oldest := strconv.FormatInt(i.At.Add(-24*time.Hour).Unix(), 10)
	return a.search("conversations.history", url.Values{"oldest": {oldest}}, i.Tag)
}

func (a slackAPI) search(method string, args url.Values, tag string) (string, *slackError) {
	args.Set("include_all_metadata", "true")
	args.Set("limit", "200")
	for range 100 {
		r, err := a.call(method, args)
		if err != nil {
			return "", err
		}
		for _, m := range r.Messages {
			if m.Metadata.Payload["tag"] == tag {
				return m.TS, nil
			}
		}
		if r.Paging.Cursor == "" && !r.HasMore {
			return "", nil
		}
		args.Set("cursor", r.Paging.Cursor)
	}
	return "", &slackError{Failure: Failure{Message: "there are too many messages to search", Permanent: true}}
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
		if err.Permanent = err.noEffect && !passing[err.code]; err.Permanent {
			err.Hint = cmp.Or(remedies[err.code], "Check token in the settings, and that the app may post in the channel.")
		}
	default:
		err.Message = fmt.Sprintf("Slack's reply to %s, with status %d, cannot be read", method, r.status)
		err.noEffect = r.status/100 == 3 || r.status/100 == 4
	}
	return slackReply{}, err
}
