package ipc

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// Server takes connections on a loopback port. Set its fields before [Server.Listen].
type Server struct {
	// Handler takes every message of every connection. If it is nil, no method is known.
	Handler Handler
	// Refused, if set, is told of each message that had a "fullContent" key.
	// It runs in the connection's reader, so it must not wait for the peer.
	Refused func(method string, params json.RawMessage)

	http   http.Server
	active sync.WaitGroup
	mu     sync.Mutex
	conns  map[*Conn]bool // nil once closed
}

// Listen starts serving on a free port of 127.0.0.1, and returns its URL and a new token.
// The endpoint's other fields are the caller's to fill. A Server listens once.
func (s *Server) Listen() (Endpoint, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Endpoint{}, err
	}
	address, token := listener.Addr().String(), rand.Text()
	s.conns = map[*Conn]bool{}
	s.http.ReadHeaderTimeout = 5 * time.Second
	s.http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !isLocal(r, address):
			http.Error(w, "foreign Host or Origin", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			http.Error(w, "send the token that `docsync endpoint` prints, as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		default:
			s.serve(w, r)
		}
	})
	go s.http.Serve(listener) //nolint:errcheck // it ends with Close
	return Endpoint{URL: "ws://" + address + "/", Token: token}, nil
}

// isLocal keeps web pages out. The library's own check passes any Origin that
// equals Host, which a page can arrange by pointing its name at 127.0.0.1.
func isLocal(r *http.Request, address string) bool {
	hosts := []string{address, "localhost" + address[strings.IndexByte(address, ':'):]}
	for _, origin := range r.Header.Values("Origin") {
		if _, host, _ := strings.Cut(origin, "://"); !slices.Contains(hosts, host) {
			return false
		}
	}
	return slices.Contains(hosts, r.Host)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	socket, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	c := newConn(socket, s.Handler)
	c.refused = s.Refused
	s.mu.Lock()
	open := s.conns != nil
	if open {
		s.conns[c] = true
		s.active.Add(1)
	}
	s.mu.Unlock()
	if !open {
		c.Close()
		return
	}
	defer s.active.Done()
	c.read()
	s.mu.Lock()
	delete(s.conns, c)
	s.mu.Unlock()
}

// Clients counts the open connections.
func (s *Server) Clients() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.conns)
}

// Close ends every connection, after a moment for the requests under way, and waits for the handlers.
func (s *Server) Close() error {
	err := s.http.Close()
	s.mu.Lock()
	conns := s.conns
	s.conns = nil
	s.mu.Unlock()
	for c := range conns {
		s.active.Go(func() {
			for deadline := time.Now().Add(2 * time.Second); c.answering.Load() > 0 && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			c.Close()
		})
	}
	s.active.Wait()
	return err
}
