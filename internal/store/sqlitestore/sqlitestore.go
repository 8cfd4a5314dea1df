// Package sqlitestore keeps a door's state in a SQLite file.
//
// A knock is committed before Admit returns. Knocks that arrive together share
// one commit, so a busy door pays less for each.
package sqlitestore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/store"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

const (
	// busyTimeout bounds the wait for another process's lock.
	busyTimeout = time.Second
	// patience bounds a caller's whole wait, even for a disk that hangs.
	patience = 3 * time.Second
)

var (
	errClosed = errors.New("the store is closed")
	errSlow   = fmt.Errorf("the database did not answer within %s", patience)
)

// Store is a store.Backend.
type Store struct {
	path, did string

	// turn is held, by sending to it, to use the fields below it.
	turn    chan struct{}
	conn    *conn // nil after an error, until the next use
	checked bool  // the whole file has been checked once
	closed  bool

	mu        sync.Mutex
	gathering *batch
	full      chan *batch
	done      chan struct{}
}

// New returns the store of the door with a DID. The file is opened on first use,
// and again after any error, so a fault that passes needs no restart.
func New(path, did string) *Store {
	s := &Store{path: path, did: did, turn: make(chan struct{}, 1), full: make(chan *batch, 1), done: make(chan struct{})}
	go s.commitBatches()
	return s
}

// Ping opens the file. An error that is ErrUnusable will not pass by itself.
func (s *Store) Ping(ctx context.Context) error { return s.with(ctx, (*conn).catchUp) }

// with runs work on the open database.
func (s *Store) with(ctx context.Context, work func(*conn) error) error {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(patience):
		return errSlow
	}
	defer func() { <-s.turn }()
	if s.closed {
		return errClosed
	}
	var err error
	if s.conn == nil {
		s.conn, err = connect(s.path, s.did, !s.checked)
	}
	if err == nil {
		if s.checked, err = true, work(s.conn); err != nil {
			_, s.conn = s.conn.close(), nil // the first error is the cause
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, explain(err))
	}
	return nil
}

// Pin implements store.Store.
func (s *Store) Pin(ctx context.Context, did string) (*wire.KeyState, error) {
	record, err := s.Account(ctx, did)
	return record.Pin, err
}

// Close implements store.Backend.
func (s *Store) Close() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.closed {
		return nil
	}
	s.closed = true
	close(s.done)
	if s.conn == nil {
		return nil
	}
	return s.conn.close()
}

var _ store.Backend = (*Store)(nil)
