package door_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/caddyagententry/caddy-agent-entry/card"
	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/ratelane"
)

type frontDesk struct{}

func (frontDesk) Respond(_ context.Context, k door.Knock) (door.Answer, error) {
	fmt.Printf("the responder hears %q, verified: %t\n", k.Text, k.Verified)
	return door.Answer{Text: "Yes, from nine.", Outcome: "answered"}, nil
}

func Example() {
	// The key is the site's identity: a real site makes it once and keeps it.
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		log.Fatal(err)
	}
	limits := ratelane.Defaults()
	limits.Unsigned = 30 // also answer visitors who have no key
	d, err := door.New(door.Config{
		Card:      card.Config{URL: "https://studio.example", Name: "Example Studio"},
		Key:       key,
		Responder: frontDesk{},
		Limits:    limits,
	})
	if err != nil {
		log.Fatal(err)
	}
	handler := d.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println("the site gets", r.Method, r.URL)
	}))

	knock := `{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":
		{"kind":"message","messageId":"m1","parts":[{"kind":"text","text":"Open on Saturday?"}]}}}`
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(knock)))
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/prices", nil))
	// Output:
	// the responder hears "Open on Saturday?", verified: false
	// the site gets GET /prices
}
