package deliver

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// webhookTurn is the webhook's state for a turn. It has none for a document.
type webhookTurn struct {
	Delivered string `json:"delivered"` // a Message.ID
}

func sendWebhook(ctx context.Context, t Target, m Message, s State) *Failure {
	var turn webhookTurn
	_ = json.Unmarshal(s.Turn(), &turn) // without it, the worst is a repeat under the same id
	// Any id counts, since an answer that was moved from another target has one of its own.
	if m.Phase != Answered || turn.Delivered != "" {
		return nil
	}

	// Hashed, because the signature is ambiguous if the id has a full stop.
	sum := sha256.Sum256([]byte(m.ID))
	id, now, body := fmt.Sprintf("msg_%x", sum[:16]), strconv.FormatInt(time.Now().Unix(), 10), payload(m)
	header := http.Header{"Content-Type": {"application/json"}, "Webhook-Id": {id}, "Webhook-Timestamp": {now}}
	if t.Secret != "" {
		mac := hmac.New(sha256.New, t.key())
		fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
		header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}

	// RACE: if the reply is lost, or we die before the save, the receiver gets
	// the same id and body again. Standard Webhooks has it drop the repeat.
	r := request(ctx, t, t.URL, header, body, 0)
	if r.status/100 == 2 {
		return save(s, webhookTurn{Delivered: m.ID}, nil)
	}
	f := &Failure{
		Message:    fmt.Sprintf("the webhook answered %d %s", r.status, http.StatusText(r.status)),
		Hint:       "Check the receiver, and url and secret in the settings. " + willRetry,
		RetryAfter: r.retryAfter,
	}
	switch {
	case r.status == 0:
		f.Message = "the webhook did not answer: " + r.problem
	case r.status/100 == 3:
		f.Hint = "Redirects are not followed: set url to the new address."
	case r.status == http.StatusGone:
		f.Hint, f.Permanent = "It wants no more deliveries: remove it from the settings.", true
	case r.status == http.StatusRequestEntityTooLarge:
		f.Hint, f.Permanent = fmt.Sprintf("Raise the receiver's limit to %d bytes or more.", len(body)), true
	}
	return f
}

func payload(m Message) []byte {
	var commit any
	if m.Commit != "" {
		commit = m.Commit
	}
	prompts := []map[string]string{}
	for _, text := range m.Prompts {
		prompts = append(prompts, map[string]string{"text": text})
	}
	body, _ := json.Marshal(map[string]any{ // strings always encode
		"type":      "turn.answered",
		"timestamp": m.Time.UTC().Format(time.RFC3339Nano),
		"data":      map[string]any{"path": m.Path, "turn": m.Turn, "topic": m.Topic, "prompts": prompts, "text": m.Text, "commit": commit},
	})
	return body
}
