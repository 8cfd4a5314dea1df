package sqlitestore

import (
	"context"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/store"
	"github.com/caddyagententry/caddy-agent-entry/ratelane"
)

// prunePage is how many records one transaction of Prune looks at, so that knocks
// get their turn in between.
const prunePage = 500

func (c *conn) page(cursor string, limit int) (page []store.Account, next string, err error) {
	page, err = c.accounts(selectAccounts+"did > ? ORDER BY did LIMIT ?", c.door, cursor, limit)
	if len(page) > 0 && len(page) == limit {
		next = page[limit-1].DID
	}
	return page, next, err
}

// Accounts implements store.Ledger.
func (s *Store) Accounts(ctx context.Context, cursor string, limit int) (page []store.Account, next string, err error) {
	err = s.with(ctx, func(c *conn) (err error) {
		page, next, err = c.page(cursor, limit)
		return err
	})
	return page, next, err
}

// Account implements store.Ledger.
func (s *Store) Account(ctx context.Context, did string) (record store.Record, err error) {
	err = s.with(ctx, func(c *conn) (err error) {
		if err = c.catchUp(); err == nil {
			record, err = c.record(did)
		}
		return err
	})
	return record, err
}

// SetBlocked implements store.Ledger.
func (s *Store) SetBlocked(ctx context.Context, did string, blocked bool) error {
	return s.with(ctx, func(c *conn) error {
		return c.write(func() error {
			record, err := c.record(did)
			if err != nil {
				return err
			}
			record.Blocked = blocked
			return c.put(did, record)
		})
	})
}

// Prune implements store.Ledger.
func (s *Store) Prune(ctx context.Context, idleSince time.Time) (dropped int, err error) {
	var cursor string
	prune := func(c *conn) (err error) {
		var page []store.Account
		page, cursor, err = c.page(cursor, prunePage)
		for _, account := range page {
			if err == nil && account.Expired(idleSince) {
				dropped, err = dropped+1, c.put(account.DID, store.Record{})
			}
		}
		return err
	}
	for more := true; more && err == nil; more = cursor != "" {
		err = s.with(ctx, func(c *conn) error { return c.write(func() error { return prune(c) }) })
	}
	return dropped, err
}

// Use implements store.Ledger.
func (s *Store) Use(ctx context.Context, now time.Time) (use ratelane.Use, err error) {
	err = s.with(ctx, func(c *conn) error {
		err := c.catchUp()
		use = c.recent.Use(now)
		return err
	})
	return use, err
}
