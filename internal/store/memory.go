package store

import (
	"context"
	"sync"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// Memory is a Store that lasts as long as its process. The zero value is ready to use.
type Memory struct {
	mu      sync.Mutex
	recent  Recent
	records map[string]Record
}

// Pin implements Store.
func (m *Memory) Pin(_ context.Context, did string) (*wire.KeyState, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.records[did].Pin, nil
}

// Admit implements Store.
func (m *Memory) Admit(_ context.Context, a Admission) (Verdict, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	d := Decide(a, m.records[a.From], m.records[a.Account()], &m.recent)
	if d.Result != Admitted {
		return d.Verdict, nil
	}
	m.recent.Add(a.ReplayKey(), d.Kind, a.Account(), a.Now)
	if a.KeepsAccount() {
		if m.records == nil {
			m.records = map[string]Record{}
		}
		m.records[a.From], m.records[a.Account()] = d.Sender, d.Account
	}
	return d.Verdict, nil
}
