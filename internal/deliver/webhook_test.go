package deliver

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func webhook(t *testing.T, handler http.HandlerFunc) Target {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Target{Kind: "webhook", URL: server.URL + "/hush", Secret: secret}
}

func TestWebhookIsSignedAndKeepsItsID(t *testing.T) {
	verifier, err := standardwebhooks.NewWebhook(secret)
	must(t, err)
	got, lose := make(chan [2]string, 10), make(chan bool, 1)
	target := webhook(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Error(err)
		}
		got <- [2]string{r.Header.Get("webhook-id"), string(body)}
		select {
		case <-lose:
			panic(http.ErrAbortHandler)
		default:
		}
	})
	s := newStore()
	send := func(turn string, phase Phase) error {
		return Send(t.Context(), target, message(turn, phase), s.state(turn))
	}

	must(t, send("1", Started))
	lose <- true
	wantRetry(t, send("1", Answered))
	s.beforeSave = func() (bool, error) { return false, errors.New("disk full") }
	wantRetry(t, send("1", Answered))
	s.beforeSave = nil
	must(t, send("1", Answered))
	must(t, send("1", Answered))
	must(t, send("2", Abandoned))
	must(t, send("3", Answered))

	if len(got) != 4 {
		t.Fatalf("%d requests, want 3 for turn 1 and 1 for turn 3", len(got))
	}
	first := <-got
	want := `{"data":{"commit":null,"path":"plan.md","prompts":[{"text":"Why?"}],"text":"Answer 1","topic":"speed","turn":"1"},"timestamp":"2001-09-09T01:46:40Z","type":"turn.answered"}`
	if first[1] != want || strings.Contains(first[0], ".") {
		t.Errorf("got %q", first)
	}
	if second, third, other := <-got, <-got, <-got; second != first || third != first || other[0] == first[0] {
		t.Errorf("got %q, then %q, %q and %q", first, second, third, other)
	}
}

func TestWebhookWithoutASecretIsUnsigned(t *testing.T) {
	target := webhook(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("webhook-signature") != "" || r.Header.Get("webhook-id") == "" {
			t.Errorf("headers: %v", r.Header)
		}
		w.WriteHeader(http.StatusNoContent)
	})
	target.Secret = ""
	must(t, Send(t.Context(), target, message("1", Answered), newStore().state("1")))
}

func TestWebhookFailures(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		wait       time.Duration
		permanent  bool
	}{
		{status: 302},
		{status: 307},
		{status: 404},
		{status: 410, permanent: true},
		{status: 413, permanent: true},
		{status: 429, retryAfter: "120", wait: 2 * time.Minute},
		{status: 429, retryAfter: "9999999999999999999", wait: 24 * time.Hour},
		{status: 500, retryAfter: "-1"},
		{status: 503, retryAfter: "Sat, 01 Jan 2000 00:05:00 GMT", wait: 5 * time.Minute},
	} {
		target := webhook(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved" {
				return
			}
			w.Header().Set("Date", "Sat, 01 Jan 2000 00:00:00 GMT")
			w.Header().Set("Location", "/moved")
			w.Header().Set("Retry-After", c.retryAfter)
			http.Error(w, "hush", c.status)
		})
		f := failure(t, Send(t.Context(), target, message("1", Answered), newStore().state("1")))
		if f.RetryAfter != c.wait || f.Permanent != c.permanent || f.Unknown {
			t.Errorf("%+v: got %+v", c, f)
		}
	}
}

func TestWebhookThatHangsOrIsDown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
	}))
	defer server.Close()
	// The second gets no further than the handshake.
	for url, timeout := range map[string]string{server.URL: "50ms", strings.Replace(server.URL, "http", "https", 1): ""} {
		target := Target{Kind: "webhook", URL: url + "/hush", Timeout: timeout}
		if f := failure(t, Send(t.Context(), target, message("1", Answered), newStore().state("1"))); f.Permanent || f.Unknown {
			t.Errorf("got %+v", f)
		}
	}
}
