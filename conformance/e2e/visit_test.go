package e2e

import (
	"bufio"
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
)

// fromStranger is a knock from a key that nobody has seen.
func fromStranger(door *visitor.Door, text string) visitor.Knock {
	return from(keyfile.New(), door, text)
}

func from(key ed25519.PrivateKey, door *visitor.Door, text string) visitor.Knock {
	return visitor.NewKnock(key, door.DID, text, time.Now())
}

func answered(t *testing.T, door *visitor.Door, k visitor.Knock) visitor.Reply {
	t.Helper()
	reply, err := door.Send(t.Context(), k)
	if err != nil {
		t.Fatalf("knocking at %s with %.60q: %v", door.Dialled, k.Text, err)
	}
	return reply
}

// wantEcho checks that a stranger's knock reaches an echoing responder and comes back signed.
func wantEcho(t *testing.T, door *visitor.Door, text string) {
	t.Helper()
	if reply := answered(t, door, fromStranger(door, text)); reply.Text != caddytest.Echoed(text) {
		t.Errorf("%s answered %q, want %q", door.Dialled, reply.Text, caddytest.Echoed(text))
	}
}

func wantRefusal(t *testing.T, door *visitor.Door, k visitor.Knock, code int) visitor.Refusal {
	t.Helper()
	reply, err := door.Send(t.Context(), k)
	refusal, ok := errors.AsType[*visitor.Refusal](err)
	if !ok || refusal.Code != code {
		t.Fatalf("got the reply %.60q and the error %v, want the refusal %d", reply.Text, err, code)
	}
	return *refusal
}

func bodyOf(t testing.TB, k visitor.Knock) string {
	t.Helper()
	body, err := k.Body()
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

// send makes one request. header is names and values in turn, and the names are sent as spelt.
func send(t *testing.T, c *caddytest.Caddy, method, url, body string, header ...string) visitor.Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(header, 2) {
		req.Header[pair[0]] = []string{pair[1]}
	}
	res, err := visitor.Send(c.Client(), req)
	if err != nil {
		t.Fatalf("%s %s: %v", method, url, err)
	}
	return res
}

func get(t *testing.T, c *caddytest.Caddy, url string) visitor.Response {
	t.Helper()
	return send(t, c, http.MethodGet, url, "")
}

func wantStatus(t *testing.T, what string, res visitor.Response, status int) {
	t.Helper()
	if res.Status != status {
		t.Errorf("%s: HTTP %d %.200q, want %d", what, res.Status, res.Body, status)
	}
}

// sendRaw writes a request that net/http's client would not, and reads the response.
func sendRaw(t *testing.T, c *caddytest.Caddy, request string) visitor.Response {
	t.Helper()
	conn := dial(t, c)
	defer conn.Close()
	if _, err := io.WriteString(conn, request); err != nil {
		t.Fatal(err)
	}
	res, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		t.Fatal(err)
	}
	return visitor.Response{Status: res.StatusCode, Header: res.Header, Body: body}
}

func dial(t *testing.T, c *caddytest.Caddy) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", caddytest.Loopback(c.Port))
	if err != nil {
		t.Fatal(err)
	}
	if err := conn.SetDeadline(time.Now().Add(caddytest.Patience)); err != nil {
		t.Fatal(err)
	}
	return conn
}

// inParallel calls work for each index below n, on a fixed number of goroutines.
func inParallel(workers, n int, work func(i int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	group.Wait()
}
