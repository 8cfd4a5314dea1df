package e2e

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
)

// Short names for what nearly every test here uses.
var (
	from         = caddytest.From
	fromStranger = caddytest.FromStranger
	answered     = caddytest.Answered
	wantEcho     = caddytest.WantEcho
	wantRefusal  = caddytest.WantRefusal
	inParallel   = caddytest.InParallel
	doorAt       = caddytest.DoorAt
	withLanes    = caddytest.WithLanes
	readFile     = caddytest.ReadFile
)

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
