package caddymodule

import (
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/caddyagententry/caddy-agent-entry/ratelane"
)

// Rate sets the sizes of the lanes, in knocks in any 60 seconds.
type Rate struct {
	// For each account. Default: 60
	Account *int `json:"account,omitempty"`

	// For all signed knocks together. It cannot be turned off. Default: 600
	Total *int `json:"total,omitempty"`

	// For all knocks with no signature; at most total. Default: 0, which is off
	Unsigned *int `json:"unsigned,omitempty"`

	// For distillctl's rehearsals, which reach the responder as complete
	// requests. Default: 0, which is off
	Rehearsal *int `json:"rehearsal,omitempty"`
}

func (r *Rate) limits() ratelane.Limits {
	limits := ratelane.Defaults()
	limits.Reserve = 0
	if r != nil {
		override(&limits.Account, r.Account)
		override(&limits.Total, r.Total)
		override(&limits.Unsigned, r.Unsigned)
		override(&limits.Rehearsal, r.Rehearsal)
	}
	return limits
}

func override[T any](value, with *T) {
	if with != nil {
		*value = *with
	}
}

func (r *Rate) unmarshal(d *caddyfile.Dispenser) error {
	if d.NextArg() {
		return d.Err("rate takes a block; write each lane on its own line, such as `account 60`, between { and }")
	}
	return block(d, "rate", []option{
		{"account", laneSize(&r.Account)},
		{"total", laneSize(&r.Total)},
		{"unsigned", laneSize(&r.Unsigned)},
		{"rehearsal", laneSize(&r.Rehearsal)},
	})
}

func laneSize(into **int) parser {
	return func(d *caddyfile.Dispenser) error {
		name, text := d.Val(), strings.Join(d.RemainingArgs(), " ")
		if text == "off" {
			text = "0"
		}
		size, err := strconv.Atoi(text)
		if err != nil {
			return d.Errf("rate: %s takes one whole number of knocks a minute; write for example `%[1]s 60`", name)
		}
		*into = &size
		return nil
	}
}
