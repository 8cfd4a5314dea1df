package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// private stands for what a broken responder gives away.
const private = "stack trace"

func answerWith(status int, contentType, body string) func(http.ResponseWriter, caddytest.Call) {
	return func(w http.ResponseWriter, _ caddytest.Call) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func cutOff(contentLength string) func(http.ResponseWriter, caddytest.Call) {
	return func(w http.ResponseWriter, _ caddytest.Call) {
		w.Header().Set("Content-Type", "text/plain")
		if contentLength != "" {
			w.Header().Set("Content-Length", contentLength)
		}
		fmt.Fprint(w, "half of a ", private)
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
}

// A fault is a way to answer that must not be signed. cause matches its log line.
type fault struct {
	name, cause string
	answer      func(http.ResponseWriter, caddytest.Call)
}

var faults = []fault{
	{"an error status", `HTTP 500`, answerWith(http.StatusInternalServerError, typeJSON, `{"text":"`+private+`"}`)},
	{"a redirect", `HTTP 307|redirect`, func(w http.ResponseWriter, call caddytest.Call) {
		http.Redirect(w, call.Request, "/login", http.StatusTemporaryRedirect)
	}},
	{"an HTML page", `(?i)html`, answerWith(http.StatusOK, "text/html", "<p>"+private)},
	{"an empty body", `empty|no text`, answerWith(http.StatusOK, "text/plain", "")},
	{"an empty text", `empty|no text`, answerWith(http.StatusOK, typeJSON, `{"text":""}`)},
	{"JSON with no text", `no "text"`, answerWith(http.StatusOK, typeJSON, `{"note":"`+private+`"}`)},
	{"an error under HTTP 200", `answered with an error`, answerWith(http.StatusOK, typeJSON, `{"error":"`+private+`"}`)},
	{"malformed JSON", `JSON`, answerWith(http.StatusOK, typeJSON, `{"text":"`+private)},
	{"text that is not UTF-8", `UTF-8`, answerWith(http.StatusOK, "text/plain", private+"\xff")},
	{"text one byte too long", `65,?536`, answerWith(http.StatusOK, "text/plain", strings.Repeat("x", wire.MaxText+1))},
	{"a huge body", `large|long|over`, answerWith(http.StatusOK, "text/plain", strings.Repeat("x", 8<<20))},
	{"a body short of its length", `cut|EOF`, cutOff("1000")},
	{"a chunked body with no end", `cut|EOF`, cutOff("")},
	{"a dropped connection", `EOF|502|reset`, func(http.ResponseWriter, caddytest.Call) { panic(http.ErrAbortHandler) }},
}

// wantFailure checks that a knock gets a bare -32603, that the log gets its
// cause, and that its id stays used.
func wantFailure(t *testing.T, c *caddytest.Caddy, door *visitor.Door, text, cause string) {
	t.Helper()
	causes := func() []string { return c.LogLines(`"error"`, "agent_entry") }
	before := len(causes())

	k := fromStranger(door, text)
	res := send(t, c, http.MethodPost, door.Dialled.Endpoint(), bodyOf(t, k))
	_, err := visitor.ReadReply(res, door.DID, k, time.Now())
	if refusal, ok := errors.AsType[*visitor.Refusal](err); !ok || refusal.Code != wire.CodeInternal || res.Status != http.StatusOK {
		t.Fatalf("got HTTP %d %.200q, want -32603", res.Status, res.Body)
	}
	for _, leak := range []string{`"sig"`, `"result"`, private, "127.0.0.1", "/agent/reply"} {
		if strings.Contains(string(res.Body), leak) {
			t.Errorf("the refusal %q holds %q", res.Body, leak)
		}
	}
	caddytest.Eventually(t, "the cause in the log", func() bool { return len(causes()) > before })
	logged := decode[struct {
		Error string `json:"error"`
	}](t, []byte(causes()[before]))
	if !regexp.MustCompile(cause).MatchString(logged.Error) {
		t.Errorf("the cause in %s does not match %q", causes()[before], cause)
	}
	wantRefusal(t, door, k, wire.CodeReplay)
}

func TestWrongAnswersAreNeverSignedOrRetried(t *testing.T) {
	t.Parallel()
	for _, route := range []route{direct, proxied} {
		t.Run(route.name, func(t *testing.T) {
			t.Parallel()
			c, responder := newCaddy(t, func(w http.ResponseWriter, call caddytest.Call) {
				if i := slices.IndexFunc(faults, func(f fault) bool { return f.name == call.Envelope.Text }); i >= 0 {
					faults[i].answer(w, call)
					return
				}
				w.WriteHeader(http.StatusEarlyHints)
				caddytest.Echo(w, call)
			})
			c.Start(route.site(""))
			door := c.Door(c.URL)

			for _, fault := range faults {
				t.Run(fault.name, func(t *testing.T) {
					// This leaves a kept connection, on which a client is likeliest to retry.
					wantEcho(t, door, "the door still works")
					before := len(responder.Calls())
					wantFailure(t, c, door, fault.name, fault.cause)
					if n := len(responder.Calls()) - before; n != 1 {
						t.Errorf("the responder got %d calls", n)
					}
				})
			}
		})
	}
}

func TestSlowResponderIsCutOffAtItsTimeout(t *testing.T) {
	t.Parallel()
	for _, route := range []route{direct, proxied} {
		t.Run(route.name, func(t *testing.T) {
			t.Parallel()
			c, _ := newCaddy(t, func(w http.ResponseWriter, call caddytest.Call) {
				if call.Envelope.Text == "stall halfway" {
					fmt.Fprint(w, "half of a ", private)
					w.(http.Flusher).Flush()
				}
				<-call.Request.Context().Done()
			})
			c.Start(route.site("timeout 200ms"))
			for _, text := range []string{"stall at once", "stall halfway"} {
				wantFailure(t, c, c.Door(c.URL), text, `200ms|time|deadline`)
			}
		})
	}
}

func TestResponderThatIsDownIsAnInternalError(t *testing.T) {
	t.Parallel()
	for _, route := range []route{direct, proxied} {
		t.Run(route.name, func(t *testing.T) {
			t.Parallel()
			c := caddytest.New(t)
			c.Setenv("RESPONDER", "http://"+caddytest.Loopback(caddytest.Port(t)))
			c.Start(route.site(""))
			wantFailure(t, c, c.Door(c.URL), "hello", `refused|502`)
		})
	}
}
