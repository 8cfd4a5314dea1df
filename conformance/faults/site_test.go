package faults

import (
	"errors"
	"net/http"
	"sync"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

const (
	page = "the site's own page"
	// answered is the code of a knock that was not refused.
	answered = 0
)

// wideOpen is lanes that no test fills.
var wideOpen = caddytest.WithLanes(1_000_000, 1_000_000)

// A site is one door's key, store and responder, which any number of nodes share.
type site struct {
	t         testing.TB
	store     backend
	responder *caddytest.Responder
	key, did  string
}

func newSite(t testing.TB, store backend, answer func(http.ResponseWriter, caddytest.Call)) *site {
	key := keyfile.New()
	return &site{t, store, caddytest.NewResponder(t, answer), string(keyfile.Format(key)), wire.DID(key)}
}

func (s *site) caddyfile(options string) string {
	options = "key_file door.key\nresponder " + s.responder.URL + "\n" + s.store.option() + "\n" + options
	return "{$SITE} {\n" + caddytest.DoorAt("https://studio.example", options) + "respond \"" + page + "\"\n}\n"
}

// node prepares a Caddy that has the site's key.
func (s *site) node() *caddytest.Caddy {
	c := caddytest.New(s.t)
	c.WriteFile("door.key", s.key)
	return c
}

func (s *site) start(options string) (*caddytest.Caddy, *visitor.Door) {
	s.t.Helper()
	c := s.node()
	c.Start(s.caddyfile(options))
	return c, c.Door(c.URL)
}

func (s *site) reload(c *caddytest.Caddy, options string) {
	s.t.Helper()
	if err := c.Reload(s.caddyfile(options)); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) wantCalls(want int) {
	s.t.Helper()
	if got := len(s.responder.Calls()); got != want {
		s.t.Errorf("the responder got %d calls, want %d", got, want)
	}
}

func get(t testing.TB, c *caddytest.Caddy, url string) string {
	t.Helper()
	res, err := visitor.Do(t.Context(), c.Client(), http.MethodGet, url, nil)
	if err != nil || res.Status != http.StatusOK {
		t.Fatalf("GET %s: HTTP %d, %v", url, res.Status, err)
	}
	return string(res.Body)
}

func wantCardAndPage(t testing.TB, c *caddytest.Caddy) {
	t.Helper()
	c.Door(c.URL)
	if got := get(t, c, c.URL+"/about"); got != page {
		t.Errorf("the site's page is %.100q", got)
	}
}

// codeOf knocks and returns the door's code. It may be called from any goroutine.
func codeOf(t testing.TB, door *visitor.Door, k visitor.Knock) int {
	_, err := door.Send(t.Context(), k)
	if refusal, ok := errors.AsType[*visitor.Refusal](err); ok {
		return refusal.Code
	} else if err != nil {
		t.Errorf("neither a reply nor a refusal: %v", err)
		return -1
	}
	return answered
}

// tally runs n knocks on some goroutines, and counts them by code.
func tally(workers, n int, knock func(i int) int) map[int]int {
	var mu sync.Mutex
	codes := map[int]int{}
	caddytest.InParallel(workers, n, func(i int) {
		code := knock(i)
		mu.Lock()
		defer mu.Unlock()
		codes[code]++
	})
	return codes
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
