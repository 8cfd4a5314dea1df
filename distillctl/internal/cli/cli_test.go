package cli

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/card"
	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
)

// ran is how a command line ended.
type ran struct {
	out, errOut string
	exit        int
}

func run(t *testing.T, args ...string) ran {
	t.Helper()
	var out, errOut strings.Builder
	exit := Run(t.Context(), args, strings.NewReader(""), &out, &errOut)
	return ran{out.String(), errOut.String(), exit}
}

// expect holds a run to an exit status, and to having printed each of the texts.
func (r ran) expect(t *testing.T, exit int, texts ...string) ran {
	t.Helper()
	if r.exit != exit {
		t.Fatalf("exit status %d, want %d:\n%s%s", r.exit, exit, r.out, r.errOut)
	}
	for _, text := range texts {
		if !strings.Contains(r.out+r.errOut, text) {
			t.Errorf("the output lacks %q:\n%s%s", text, r.out, r.errOut)
		}
	}
	return r
}

type responderFunc func(door.Knock) door.Answer

func (f responderFunc) Respond(_ context.Context, k door.Knock) (door.Answer, error) {
	return f(k), nil
}

// serveDoor returns a running server with a door at its origin.
func serveDoor(t *testing.T, scheme string, answer responderFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewUnstartedServer(nil)
	t.Cleanup(server.Close)
	d, err := door.New(door.Config{
		Card: card.Config{URL: scheme + "://" + server.Listener.Addr().String(), Name: "Studio"},
		Key:  keyfile.New(), Responder: answer,
	})
	if err != nil {
		t.Fatal(err)
	}
	if server.Config.Handler = d.Wrap(http.NotFoundHandler()); scheme == "https" {
		server.StartTLS()
	} else {
		server.Start()
	}
	return server
}

func echo(k door.Knock) door.Answer { return door.Answer{Text: k.Text} }

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	for _, cmd := range new(app).root().Commands() {
		run(t, cmd.Name(), "--help").expect(t, 0, "Examples:\n  distillctl "+cmd.Name())
	}
}

func TestAMistakenCommandLineSaysHowToWriteIt(t *testing.T) {
	run(t, "knock", "http://localhost", "two", "words").expect(t, 1, "in quotes", "Usage: distillctl knock URL [TEXT]")
	run(t, "knock", "--nope").expect(t, 1, "distillctl knock --help")
	run(t, "knok").expect(t, 1, "Did you mean", "knock")
}
