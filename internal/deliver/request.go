package deliver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"
)

var client = &http.Client{
	// A redirect would turn the POST into a GET, or take it somewhere that the
	// settings do not name.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	// A kept connection may have died unnoticed, and a request that fails on one
	// leaves it unknown whether it arrived.
	Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
}

// A reply is the outcome of one HTTP request.
type reply struct {
	connected  bool // if not, the request has provably had no effect
	status     int  // 0 if none came
	retryAfter time.Duration
	body       []byte
	problem    string // why there is no status
}

// request posts body, and reads at most limit bytes of the reply.
func request(ctx context.Context, t Target, address string, header http.Header, body []byte, limit int64) reply {
	ctx, cancel := context.WithTimeout(ctx, t.timeout())
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return reply{problem: "the address is malformed"}
	}
	r.Header = header
	r.Header.Set("User-Agent", "docsync")
	response, err := client.Do(r)
	if err != nil {
		return reply{connected: connected.Load(), problem: describe(err, connected.Load())}
	}
	defer response.Body.Close()
	// A body that breaks off fails to parse, which its reader must handle anyway.
	body, _ = io.ReadAll(io.LimitReader(response.Body, limit))
	return reply{connected: true, status: response.StatusCode, retryAfter: retryAfter(response.Header), body: body}
}

// describe words a network error without the URL, or anything that the server
// said: either may hold a secret.
func describe(err error, connected bool) string {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "it timed out"
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok && !connected {
		return withURL.Err.Error()
	}
	return "the connection ended without a valid reply"
}

// retryAfter reads the header in both its forms, and believes up to a day.
func retryAfter(h http.Header) time.Duration {
	const most = 24 * time.Hour
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(most/time.Second))) * time.Second
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The server's own date cancels out any difference between the clocks.
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(at.Sub(now), 0), most)
}
