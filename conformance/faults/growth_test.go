package faults

import (
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
)

// BenchmarkGrowth reports the bytes that a store keeps for each account.
//
//	go test ./conformance/faults -run '^$' -bench Growth -benchtime 1x
func BenchmarkGrowth(b *testing.B) {
	const accounts = 10_000
	for _, kind := range backends {
		for _, visitors := range []struct {
			name  string
			knock func(*visitor.Door) visitor.Knock
		}{
			{"plain", func(door *visitor.Door) visitor.Knock { return caddytest.FromStranger(door, "hello") }},
			{"pinned", func(door *visitor.Door) visitor.Knock { return newDelegate(door).first }},
		} {
			b.Run(kind.name+"/"+visitors.name, func(b *testing.B) {
				for b.Loop() {
					s := newSite(b, kind.new(b), caddytest.Echo)
					_, door := s.start(wideOpen)
					if codes := tally(32, accounts, func(int) int { return codeOf(b, door, visitors.knock(door)) }); codes[answered] != accounts {
						b.Fatalf("got the codes %v", codes)
					}
					b.ReportMetric(float64(s.store.size(b, s.did))/accounts, "B/account")
				}
			})
		}
	}
}
