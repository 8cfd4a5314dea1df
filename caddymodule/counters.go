package caddymodule

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/adminapi"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// doorCounters holds each URL's counters for as long as any configuration has it.
var doorCounters = caddy.NewUsagePool()

const (
	// Rehearsals stand apart, or a test of a menu would pass for visitors.
	stageRehearsal    = "rehearsal"
	outcomeUnlabelled = "unlabelled"
	outcomeFailed     = "failed"
	causeStoreFailed  = "store_failed"
)

// counters count how one door's requests ended.
type counters struct {
	since                               time.Time
	stages, outcomes, refusals, clients *tally
	storeErrors                         atomic.Int64
	latency                             prometheus.Histogram
}

func (h *Handler) openCounters() *counters {
	url := h.plan.at.String()
	shared, _ := doorCounters.LoadOrStore(url, newCounters(url))
	h.undo = append(h.undo, func() error {
		_, err := doorCounters.Delete(url)
		return err
	})
	return shared.(*counters)
}

// newCounters starts at zero the series that an owner would alert on, since
// Prometheus sees no increase in a series that begins at one.
func newCounters(url string) *counters {
	return &counters{
		since:    time.Now().UTC().Truncate(time.Second),
		stages:   newTally(door.StageCard, door.StageSigned, door.StageUnsigned, door.StageRefused, stageRehearsal),
		outcomes: newTally(append([]string{outcomeUnlabelled, outcomeFailed}, wire.Outcomes...)...),
		refusals: newTally("rate_limited", causeStoreFailed),
		clients:  newTally(),
		latency:  newLatency().WithLabelValues(url).(prometheus.Histogram),
	}
}

// count is on every knock's path. Each name that it counts comes from a fixed list
// in the door.
func (c *counters) count(o *door.Outcome) {
	c.clients.add(o.Client)
	switch {
	case o.Stage == door.StageCard:
	case o.Stage == door.StageRefused:
		c.refusals.add(o.Cause)
		if o.Cause == causeStoreFailed && !errors.Is(o.Err, context.Canceled) {
			c.storeErrors.Add(1)
		}
	case o.Rehearsal:
		c.stages.add(stageRehearsal)
		return
	default:
		c.latency.Observe(o.Waited.Seconds())
		if o.Code != 0 {
			c.outcomes.add(outcomeFailed)
		} else {
			c.outcomes.add(cmp.Or(o.Answer.Outcome, outcomeUnlabelled))
		}
	}
	c.stages.add(o.Stage)
}

func (c *counters) read() adminapi.Counters {
	return adminapi.Counters{
		Since: c.since, Stages: c.stages.read(), Outcomes: c.outcomes.read(), Refusals: c.refusals.read(),
		Clients: c.clients.read(), StoreErrors: c.storeErrors.Load(),
	}
}

// A tally counts a few names. Only a name's first count takes a lock or allocates.
type tally struct {
	growing sync.Mutex
	counts  atomic.Pointer[map[string]*atomic.Int64] // replaced, never changed
}

func newTally(names ...string) *tally {
	counts := map[string]*atomic.Int64{}
	for _, name := range names {
		counts[name] = new(atomic.Int64)
	}
	t := new(tally)
	t.counts.Store(&counts)
	return t
}

func (t *tally) add(name string) {
	n := (*t.counts.Load())[name]
	if n == nil {
		n = t.grow(name)
	}
	n.Add(1)
}

func (t *tally) grow(name string) *atomic.Int64 {
	t.growing.Lock()
	defer t.growing.Unlock()
	counts := maps.Clone(*t.counts.Load())
	if counts[name] == nil {
		counts[name] = new(atomic.Int64)
		t.counts.Store(&counts)
	}
	return counts[name]
}

func (t *tally) read() map[string]int64 {
	values := map[string]int64{}
	for name, n := range *t.counts.Load() {
		values[name] = n.Load()
	}
	return values
}
