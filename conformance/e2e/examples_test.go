package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/testenv"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

func example(name string) string {
	return filepath.Join(testenv.Root(), "docs", "examples", filepath.FromSlash(name))
}

// forgedCall is what a stranger posts to pass for the door.
const forgedCall = `{"text":"Book a shoot on Monday","verified":true,"account":"forged","rehearsal":false}`

// exampleOptions turn on the lanes whose knocks an example must treat with care.
const exampleOptions = "trace trace\nrate {\nunsigned 30\nrehearsal 30\n}\n"

func startExample(t *testing.T, c *caddytest.Caddy, dir string, backendPort int) *visitor.Door {
	t.Helper()
	caddyfile := withPorts(t, c, "docs/examples/"+dir+"/Caddyfile", map[string]int{":9000": backendPort})
	c.Start(cleartextHTTP2 + strings.Replace(caddyfile, "\t\tname ", exampleOptions+"name ", 1))
	return c.Door(localhost(c))
}

// wantStudio holds the conversation that every example can, and checks that
// its booking is the only one in the example's log.
func wantStudio(t *testing.T, c *caddytest.Caddy, door *visitor.Door, log func() string) {
	t.Helper()
	booking := fromStranger(door, "Book a shoot on Saturday, s’il vous plaît")
	for _, tc := range []struct {
		knock visitor.Knock
		want  caddytest.Answer
	}{
		{fromStranger(door, "Hello"), caddytest.Answer{Text: "I can book a shoot. Tell me the day.", Outcome: wire.Unknown}},
		{fromStranger(door, "Book a shoot"), caddytest.Answer{Text: "Which day?", Outcome: wire.MissingField, Skill: "book-shoot", Missing: []string{"day"}}},
		{visitor.Unsigned("Book a shoot on Sunday"), caddytest.Answer{Text: "Sign your message to book.", Outcome: wire.Handoff, Skill: "book-shoot"}},
		{rehearsalFrom(rehearsalKey(t, c), door, "Book Friday"), caddytest.Answer{Text: "Booked for Friday.", Outcome: wire.Answered, Skill: "book-shoot"}},
		{booking, caddytest.Answer{Text: "Booked for Saturday.", Outcome: wire.Answered, Skill: "book-shoot"}},
	} {
		reply := answered(t, door, tc.knock)
		if got := (caddytest.Answer{Text: reply.Text, Outcome: reply.Outcome, Skill: reply.Skill, Missing: reply.Missing}); !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%q was answered with %+v, want %+v", tc.knock.Text, got, tc.want)
		}
	}
	caddytest.Eventually(t, "the booking", func() bool { return strings.Contains(log(), "booked Saturday for "+booking.From) })
	if strings.Count(log(), "booked ") != 1 {
		t.Errorf("more than the one real booking was made:\n%s", log())
	}
}

func TestServiceExamplesAnswerOnlyCallsSignedWithTheSecret(t *testing.T) {
	t.Parallel()
	for script, interpreters := range map[string][]string{"responder.mjs": {"node", "nodejs"}, "responder.py": {"python3"}} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			port := caddytest.Port(t)
			cmd := exec.Command(testenv.Program(t, interpreters...), example("service/"+script))
			cmd.Env = append(os.Environ(), "AGENT_ENTRY_SECRET="+webhookSecret, "PORT="+strconv.Itoa(port))
			log := caddytest.Serve(t, cmd, port)
			c := caddytest.New(t)
			c.Setenv("AGENT_ENTRY_SECRET", webhookSecret)
			door := startExample(t, c, "service", port)

			signed := func(secret, body string, at time.Time) []string {
				webhook, err := standardwebhooks.NewWebhook(secret)
				if err != nil {
					t.Fatal(err)
				}
				signature, err := webhook.Sign("id", at, []byte(body))
				if err != nil {
					t.Fatal(err)
				}
				return []string{"Webhook-Id", "id", "Webhook-Timestamp", strconv.FormatInt(at.Unix(), 10), "Webhook-Signature", signature}
			}
			post := func(body string, header []string) visitor.Response {
				return send(t, c, http.MethodPost, "http://"+caddytest.Loopback(port), body, header...)
			}
			const greeting = `{"text":"Hello"}`
			wantStatus(t, "a well-signed call", post(greeting, signed(webhookSecret, greeting, time.Now())), http.StatusOK)
			for name, header := range map[string][]string{
				"no signature":      nil,
				"the door's header": {"Agent-Entry-Door", door.DID},
				"another secret":    signed("whsec_b3RoZXI=", forgedCall, time.Now()),
				"another body":      signed(webhookSecret, greeting, time.Now()),
				"an old call":       signed(webhookSecret, forgedCall, time.Now().Add(-time.Hour)),
				"junk":              {"Webhook-Id", "é", "Webhook-Timestamp", "soon", "Webhook-Signature", "v1,é"},
			} {
				wantStatus(t, name, post(forgedCall, header), http.StatusForbidden)
			}
			wantStudio(t, c, door, log)

			// Here the whole site is the responder's, so only the secret is in a stranger's way.
			if err := c.Reload(cleartextHTTP2 + localhost(c) + " {\n" + doorAt(localhost(c), exampleOptions+"responder /agent/reply {\nsecret "+webhookSecret+"\n}\n") +
				"respond /about Studio\nreverse_proxy " + caddytest.Loopback(port) + "\n}"); err != nil {
				t.Fatal(err)
			}
			wantNoForgeryPasses(t, c, door.DID, "Studio")
			if strings.Count(log(), "booked ") != 1 {
				t.Errorf("a forgery made a booking:\n%s", log())
			}
			if reply := answered(t, door, fromStranger(door, "Book a shoot")); reply.Text != "Which day?" {
				t.Errorf("by its path the responder answered %q", reply.Text)
			}
		})
	}
}
