package faults

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

var disruptions = []struct {
	name string
	do   func(*site, *caddytest.Caddy)
}{
	{"reload", func(s *site, c *caddytest.Caddy) { s.reload(c, wideOpen) }},
	{"reload with other limits", func(s *site, c *caddytest.Caddy) { s.reload(c, caddytest.WithLanes(10, 500_000)) }},
	{"failed reload", func(s *site, c *caddytest.Caddy) {
		// This passes validation, and fails after the door has taken its store.
		c.WriteFile("file", "")
		if c.Reload(s.caddyfile(wideOpen+"trace file/below")) == nil {
			s.t.Fatal("Caddy accepted a trace directory below a file")
		}
	}},
	{"restart", func(_ *site, c *caddytest.Caddy) { c.Restart() }},
	{"kill", func(_ *site, c *caddytest.Caddy) { c.Kill(); c.Restart() }},
}

// slowEcho keeps most of a load at the responder, where losing a knock's record would hurt.
func slowEcho(w http.ResponseWriter, call caddytest.Call) {
	time.Sleep(25 * time.Millisecond)
	caddytest.Echo(w, call)
}

func TestNothingThatReachedTheResponderIsForgotten(t *testing.T) {
	t.Parallel()
	for _, disruption := range disruptions {
		t.Run(disruption.name, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, store backend) {
				s := newSite(t, store, slowEcho)
				c, door := s.start(wideOpen)
				stop := startLoad(t, door)
				s.awaitCalls(30)
				disruption.do(s, c)
				s.awaitCalls(30)
				s.wantRemembered(c.Door(c.URL), stop())
			})
		})
	}
}

func (s *site) awaitCalls(more int) {
	s.t.Helper()
	want := len(s.responder.Calls()) + more
	caddytest.Eventually(s.t, "knocks to reach the responder", func() bool { return len(s.responder.Calls()) >= want })
}

// startLoad has new delegates knock until stop, which returns them by message id.
// A connection may fail meanwhile, but the door has no cause to refuse.
func startLoad(t *testing.T, door *visitor.Door) (stop func() map[string]delegate) {
	running, cancel := context.WithTimeout(t.Context(), caddytest.Patience)
	var mu sync.Mutex
	var workers sync.WaitGroup
	sent := map[string]delegate{}
	for range 8 {
		workers.Go(func() {
			for running.Err() == nil {
				d := newDelegate(door)
				mu.Lock()
				sent[d.first.MessageID] = d
				mu.Unlock()
				_, err := door.Send(t.Context(), d.first)
				if _, refused := errors.AsType[*visitor.Refusal](err); refused {
					t.Errorf("a knock of the load was refused: %v", err)
					return
				} else if err != nil {
					time.Sleep(10 * time.Millisecond)
				}
			}
		})
	}
	stop = func() map[string]delegate {
		cancel()
		workers.Wait()
		return sent
	}
	t.Cleanup(func() { stop() })
	return stop
}

// wantRemembered checks the id, the pin and the account of every knock that the responder has seen.
func (s *site) wantRemembered(door *visitor.Door, sent map[string]delegate) {
	s.t.Helper()
	calls := s.responder.Calls()
	for _, check := range []struct {
		what  string
		knock func(delegate) visitor.Knock
		want  int
	}{
		{"replays", func(d delegate) visitor.Knock { return d.first }, wire.CodeReplay},
		{"knocks by a key that has delegated", func(d delegate) visitor.Knock { return caddytest.From(d.root, door, "hello") }, wire.CodeSignature},
		{"knocks by the pinned key", func(d delegate) visitor.Knock { return d.knock(door) }, answered},
	} {
		codes := tally(32, len(calls), func(i int) int { return codeOf(s.t, door, check.knock(sent[calls[i].Envelope.MsgID])) })
		if want := map[int]int{check.want: len(calls)}; !maps.Equal(codes, want) {
			s.t.Errorf("%s got the codes %v, want %v", check.what, codes, want)
		}
	}
	seen := map[string]bool{}
	for i, call := range s.responder.Calls() {
		e := call.Envelope
		if seen[e.MsgID] || e.FirstContact != (i < len(calls)) {
			s.t.Fatalf("call %d, of which %d were the load, is a repeat or has the wrong first_contact: %s", i, len(calls), call.Body)
		}
		seen[e.MsgID] = true
	}
}

func TestLanesStayFullOverAKill(t *testing.T) {
	onEachStore(t, func(t *testing.T, store backend) {
		c, door := newSite(t, store, caddytest.Echo).start(caddytest.WithLanes(1, 1))
		caddytest.WantEcho(t, door, "fills the lane")
		c.Kill()
		c.Restart()
		caddytest.WantRefusal(t, door, caddytest.FromStranger(door, "hello"), wire.CodeRateLimited)
	})
}

func TestADoorWithNoStoreOptionRemembersOverAKill(t *testing.T) {
	t.Parallel()
	s := newSite(t, unnamed{}, caddytest.Echo)
	c, door := s.start("")
	d := newDelegate(door)
	caddytest.Answered(t, door, d.first)
	c.Kill()
	c.Restart()
	s.wantRemembered(door, map[string]delegate{d.first.MessageID: d})
}

// unnamed leaves the choice of store to the door.
type unnamed struct{ backend }

func (unnamed) option() string { return "" }
