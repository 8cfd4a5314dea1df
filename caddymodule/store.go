package caddymodule

import (
	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/caddyagententry/caddy-agent-entry/internal/store"
)

// Store says where a door keeps used message ids, accounts and pins.
type Store struct {
	// "memory", which survives a reload but not a restart.
	Type string `json:"type,omitempty"`
}

func (s *Store) unmarshal(d *caddyfile.Dispenser) error {
	return oneValue(&s.Type, "memory")(d)
}

func (s *Store) plan(p *problems) {
	if s != nil && s.Type != "memory" {
		p.addf("store", "%q is not a store; write `store memory`", s.Type)
	}
}

func (s *Store) describe() string { return "memory" }

// stores is keyed by the door and not by its options, so a reload keeps its state.
var stores = caddy.NewUsagePool()

func (h *Handler) openStore(did string) (store.Store, error) {
	shared, _ := stores.LoadOrStore(did, new(store.Memory))
	h.undo = append(h.undo, func() error {
		_, err := stores.Delete(did)
		return err
	})
	return shared.(*store.Memory), nil
}
