package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/net/websocket"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
)

// startInFrontOf starts a bare-origin door on a site that origin serves.
func startInFrontOf(t *testing.T, origin http.Handler) *caddytest.Caddy {
	t.Helper()
	server := httptest.NewServer(origin)
	t.Cleanup(server.Close)
	c, _ := newCaddy(t, caddytest.Echo)
	c.Setenv("ORIGIN", server.URL)
	c.Start(site("", byURL, toOrigin))
	return c
}

func TestWebSocketAtTheRootWorksBothWays(t *testing.T) {
	t.Parallel()
	c := startInFrontOf(t, websocket.Handler(func(ws *websocket.Conn) { _, _ = io.Copy(ws, ws) }))

	config, err := websocket.NewConfig("ws://"+caddytest.Loopback(c.Port)+"/", c.URL)
	if err != nil {
		t.Fatal(err)
	}
	ws, err := websocket.NewClient(config, dial(t, c))
	if err != nil {
		t.Fatal(err)
	}
	defer ws.Close()
	for _, sent := range []string{"ping", `{"jsonrpc":"2.0"}`} {
		var got string
		if err := errors.Join(websocket.Message.Send(ws, sent), websocket.Message.Receive(ws, &got)); err != nil || got != sent {
			t.Fatalf("sent %q, got %q, %v", sent, got, err)
		}
	}
}

func TestEventsArriveWhileTheirStreamIsOpen(t *testing.T) {
	t.Parallel()
	events := make(chan string, 1)
	c := startInFrontOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		for event := range events {
			fmt.Fprint(w, event)
			w.(http.Flusher).Flush()
		}
	}))
	defer close(events)

	res, err := c.Client().Get(c.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	stream := bufio.NewReader(res.Body)
	for _, event := range []string{"data: one\n", "data: two\n"} {
		events <- event
		if got, err := stream.ReadString('\n'); err != nil || got != event {
			t.Fatalf("read %q, %v; want %q", got, err, event)
		}
	}
}

func TestUploadAtTheRootReachesTheSiteBeforeItEnds(t *testing.T) {
	t.Parallel()
	const first, last = "the first line\n", "the last line\n"
	upload, uploader := io.Pipe()
	defer uploader.Close()
	c := startInFrontOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The client goes on only once the site has the first line, so a door
		// that waits for more of the body never gets it.
		body := bufio.NewReader(r.Body)
		start, _ := body.ReadString('\n')
		fmt.Fprint(uploader, last)
		uploader.Close()
		rest, _ := io.ReadAll(body)
		fmt.Fprint(w, start, string(rest))
	}))

	res, err := c.Client().Post(c.URL, "text/plain", io.MultiReader(strings.NewReader(first), upload))
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	if got, err := io.ReadAll(res.Body); err != nil || string(got) != first+last {
		t.Errorf("the site read %q, %v", got, err)
	}
}
