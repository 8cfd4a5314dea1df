package faults

import (
	"bytes"
	"fmt"
	"maps"
	"sync"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/address"
	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

func (s *site) startNodes(n int, options string) (doors []*visitor.Door) {
	for range n {
		_, door := s.start(options)
		doors = append(doors, door)
	}
	return doors
}

// atOnce sends n knocks together, spread over the doors, and counts them by code.
func atOnce(t *testing.T, doors []*visitor.Door, n int, knock func() visitor.Knock) map[int]int {
	var ready sync.WaitGroup
	ready.Add(n)
	return tally(n, n, func(i int) int {
		k := knock()
		ready.Done()
		ready.Wait()
		return codeOf(t, doors[i%len(doors)], k)
	})
}

func TestOneKnockSent64TimesAtOnceIsForwardedOnce(t *testing.T) {
	t.Parallel()
	for nodes := 1; nodes <= 2; nodes++ {
		t.Run(fmt.Sprint(nodes, " nodes"), func(t *testing.T) {
			onEachStore(t, func(t *testing.T, store backend) {
				s := newSite(t, store, caddytest.Echo)
				doors := s.startNodes(nodes, "")
				const rounds = 10
				for range rounds {
					k := caddytest.FromStranger(doors[0], "one order")
					codes := atOnce(t, doors, 64, func() visitor.Knock { return k })
					if want := map[int]int{answered: 1, wire.CodeReplay: 63}; !maps.Equal(codes, want) {
						t.Fatalf("got the codes %v, want %v", codes, want)
					}
				}
				s.wantCalls(rounds)
			})
		})
	}
}

func TestTwoNodesFillEachLaneOnceBetweenThem(t *testing.T) {
	onEachStore(t, func(t *testing.T, store backend) {
		s := newSite(t, store, caddytest.Echo)
		doors := s.startNodes(2, caddytest.WithLanes(10, 40))
		key := keyfile.New()
		for _, lane := range []struct {
			name  string
			knock func() visitor.Knock
			room  int
		}{
			{"one account's lane", func() visitor.Knock { return caddytest.From(key, doors[0], "hello") }, 10},
			{"the rest of the newcomers' share", func() visitor.Knock { return caddytest.FromStranger(doors[0], "hello") }, 20},
		} {
			codes := atOnce(t, doors, 64, lane.knock)
			if want := map[int]int{answered: lane.room, wire.CodeRateLimited: 64 - lane.room}; !maps.Equal(codes, want) {
				t.Errorf("%s: got the codes %v, want %v", lane.name, codes, want)
			}
		}
		s.wantCalls(30)
	})
}

func TestNodesThatShareAKeyServeOneCardAndKnowTheSameVisitors(t *testing.T) {
	onEachStore(t, func(t *testing.T, store backend) {
		s := newSite(t, store, caddytest.Echo)
		a, doorA := s.start("")
		b, doorB := s.start("")
		if doorA.DID != s.did || !bytes.Equal(doorA.Card, doorB.Card) {
			t.Errorf("the nodes of %s sign the cards\n%s\n%s", s.did, doorA.Card, doorB.Card)
		}
		if cardA, cardB := get(t, a, a.URL+address.CardPath), get(t, b, b.URL+address.CardPath); cardA != cardB {
			t.Errorf("the nodes serve the cards\n%s\n%s", cardA, cardB)
		}
		d := newDelegate(doorA)
		caddytest.Answered(t, doorA, d.first)
		a.Kill()
		s.wantRemembered(doorB, map[string]delegate{d.first.MessageID: d})
	})
}
