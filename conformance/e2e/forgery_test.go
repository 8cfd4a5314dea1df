package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
)

// cleartextHTTP2 lets an example's plain HTTP site take HTTP/2 frames.
const cleartextHTTP2 = "{\nservers {\nprotocols h1 h2c\n}\n}\n"

func responderSpellings(host string) []string {
	return []string{
		"/agent/reply", "/AGENT/Reply", "/agent/reply/", "/agent/reply?", "/agent/reply#x", "/agent/reply.", "/agent/reply%20", "/agent/reply%00",
		"/agent/./reply", "/x/../agent/reply", "/../agent/reply", "/agent/reply/x/..", "/agent/%2e/reply", "/x/%2e%2e/agent/reply",
		"//agent/reply", "/agent//reply", `/agent\reply`, "/agent%2freply", "/%61gent/%72eply", "/agent/%2572eply",
		"/agent/reply;x=1", "/agent;x/reply", "/x/..;/agent/reply", "/.well-known/agent-card.json/../../agent/reply",
		"/index.php/agent/reply", "/index.php/agent/reply?x", "/index.php//agent/reply", "/index.php/../agent/reply", "/index.php?/agent/reply",
		"http://" + host + "/agent/reply", "http://" + host + "/index.php/agent/reply", "/", "/?x", "*",
	}
}

// A forgery is a stranger's claim to be the door, in lines of "name: value".
type forgery struct{ header, trailer []string }

func forgeries(did string) []forgery {
	claim := "Agent-Entry-Door: " + did
	all := []forgery{
		{header: []string{claim, claim, strings.ToLower(claim), "Agent_Entry_Door: " + did}},
		{header: []string{claim, "Connection: Agent-Entry-Door"}},
		{header: []string{claim, "Connection: Upgrade", "Upgrade: websocket"}},
		{header: []string{"Trailer: Agent-Entry-Door"}, trailer: []string{claim}},
		{header: []string{"Trailer: Checksum"}, trailer: []string{"Checksum: 1", claim}},
		{trailer: []string{claim}},
		{header: []string{"Agent-Entry-Door : " + did}},
		{header: []string{"Accept: */*", " " + claim}},
		{header: []string{"Agent-Entry-Door: {http.request.header.X-Claim}", "X-Claim: " + did, "Agent-{http.request.header.X-Name}-Door: " + did, "X-Name: Entry"}},
		{header: []string{"X-Forwarded-Host: {http.request.header.Agent-Entry-Door}", "X-Original-Url: /agent/reply", claim}},
		{header: []string{"Http-" + claim, "Http_Agent_Entry_Door: " + did}},
		{header: []string{claim, "Webhook-Id: 1", "Webhook-Timestamp: {time.now.unix}", "Webhook-Signature: {env.AGENT_ENTRY_SECRET}"}},
	}
	for _, name := range []string{"Agent-Entry-Door", "agent-entry-door", "AGENT-ENTRY-DOOR", "Agent_Entry_Door", "Agent-Entry_Door", "Agent.Entry.Door", "Agent-Entry.Door", "Agent Entry Door", "Agent[Entry]Door", "Agent~Entry+Door"} {
		all = append(all, forgery{header: []string{name + ": " + did}})
	}
	return all
}

// overHTTP1 returns the body of the answer.
func (f forgery) overHTTP1(t *testing.T, c *caddytest.Caddy, host, target string) string {
	lines := func(fields []string) string { return strings.Join(append(slices.Clone(fields), "\r\n"), "\r\n") }
	framing, body := "Content-Length: "+strconv.Itoa(len(forgedCall)), forgedCall
	if f.trailer != nil {
		framing, body = "Transfer-Encoding: chunked", fmt.Sprintf("%x\r\n%s\r\n0\r\n%s", len(body), body, lines(f.trailer))
	}
	start := []string{"POST " + target + " HTTP/1.1", "Host: " + host, "Content-Type: " + typeJSON, framing}
	return string(sendRaw(t, c, lines(append(start, f.header...))+body).Body)
}

// overHTTP2 writes frames, since net/http's client would mend or refuse most of these.
func (f forgery) overHTTP2(t *testing.T, c *caddytest.Caddy, host, target string) string {
	out := bytes.NewBufferString(http2.ClientPreface)
	conn := dial(t, c)
	defer conn.Close()
	framer := http2.NewFramer(out, bufio.NewReader(conn))
	// Writes to a buffer do not fail.
	writeFields := func(fields []string, last bool) {
		var block bytes.Buffer
		encoder := hpack.NewEncoder(&block)
		for _, field := range fields {
			name, value, _ := strings.Cut(field, ": ")
			_ = encoder.WriteField(hpack.HeaderField{Name: strings.ToLower(name), Value: value, Sensitive: true})
		}
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: block.Bytes(), EndHeaders: true, EndStream: last})
	}
	_ = framer.WriteSettings()
	start := []string{":method: POST", ":scheme: http", ":authority: " + host, ":path: " + target, "content-type: " + typeJSON, "content-length: " + strconv.Itoa(len(forgedCall))}
	writeFields(append(start, f.header...), false)
	_ = framer.WriteData(1, f.trailer == nil, []byte(forgedCall))
	if f.trailer != nil {
		writeFields(f.trailer, true)
	}
	if _, err := io.Copy(conn, out); err != nil {
		t.Fatal(err)
	}
	return readStream(t, framer)
}

// readStream returns the body that came before the stream ended or was refused.
func readStream(t *testing.T, framer *http2.Framer) (body string) {
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			t.Fatal(err)
		}
		switch frame := frame.(type) {
		case *http2.DataFrame:
			if body += string(frame.Data()); frame.StreamEnded() {
				return body
			}
		case *http2.HeadersFrame:
			if frame.StreamEnded() {
				return body
			}
		case *http2.RSTStreamFrame, *http2.GoAwayFrame:
			return body
		}
	}
}

// wantNoForgeryPasses tries every forgery at every spelling of the responder's
// path. sitePage shows that such requests do get as far as the site.
func wantNoForgeryPasses(t *testing.T, c *caddytest.Caddy, did, sitePage string) {
	t.Helper()
	host := strings.TrimPrefix(localhost(c), "http://")
	for protocol, post := range map[string]func(forgery, *testing.T, *caddytest.Caddy, string, string) string{"HTTP/1.1": forgery.overHTTP1, "HTTP/2": forgery.overHTTP2} {
		if body := post(forgery{}, t, c, host, "/about"); !strings.Contains(body, sitePage) {
			t.Errorf("%s: the site's page is %q", protocol, body)
		}
		for _, target := range responderSpellings(host) {
			for _, f := range forgeries(did) {
				if body := post(f, t, c, host, target); strings.Contains(body, `"outcome"`) {
					t.Errorf("%s %s with %q passed for the door: %s", protocol, target, f, body)
				}
			}
		}
	}
}

func TestNoSpellingPassesForTheDoorWithTheExampleCaddyfile(t *testing.T) {
	t.Parallel()
	c, backend := caddytest.New(t), caddytest.Port(t)
	c.Start(cleartextHTTP2 + withPorts(t, c, "Caddyfile.example", map[string]int{":8081": backend}))
	did := c.Door(localhost(c)).DID
	wantNoForgeryPasses(t, c, did, "<h1>Example Studio")

	// The same claim works where no door is in the way, so a pass would have been seen.
	res := send(t, c, http.MethodPost, "http://"+caddytest.Loopback(backend)+"/agent/reply", forgedCall, "Agent-Entry-Door", did)
	if !bytes.Contains(res.Body, []byte(`"outcome"`)) {
		t.Errorf("the backend itself answered HTTP %d %q", res.Status, res.Body)
	}
}
