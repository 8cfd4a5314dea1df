package sqlitestore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/caddyagententry/caddy-agent-entry/internal/store"
)

// A conn is an open database, and what has been read from its journal. After any
// error it is closed, so nothing in memory is ever ahead of the file.
//
// No statement takes a context that can end: the driver would start a goroutine
// for each, and the busy timeout already bounds them.
type conn struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	door       int64

	recent store.Recent
	seq    int64 // of the last journal row that is in recent
	// cached holds records as they are in the file, for as long as SQLite's
	// data_version shows that no other connection has written to it.
	cached  map[string]store.Record
	version int64
}

func connect(path, did string, thorough bool) (c *conn, err error) {
	if err := create(path); err != nil {
		return nil, err
	}
	if err := inspect(path, thorough); err != nil {
		return nil, err
	}
	// With WAL and NORMAL, a commit has reached the operating system but not the disk.
	db, err := sql.Open("sqlite", dataSource(path, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=journal_size_limit(16777216)"))
	if err != nil {
		return nil, err
	}
	c = &conn{db: db, statements: map[string]*sql.Stmt{}, cached: map[string]store.Record{}, version: -1}
	if c.door, err = setUp(db, did); err == nil {
		c.conn, err = db.Conn(context.Background())
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return c, nil
}

// close also rolls back a transaction that is open.
func (c *conn) close() (err error) {
	for _, statement := range c.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, c.conn.Close(), c.db.Close())
}

func (c *conn) prepared(query string) (statement *sql.Stmt, err error) {
	if statement = c.statements[query]; statement == nil {
		if statement, err = c.conn.PrepareContext(context.Background(), query); err == nil {
			c.statements[query] = statement
		}
	}
	return statement, err
}

func (c *conn) exec(query string, args ...any) error {
	statement, err := c.prepared(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// each calls scan for each row of a query.
func (c *conn) each(scan func(*sql.Rows) error, query string, args ...any) error {
	statement, err := c.prepared(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// write runs work while no other process can write.
func (c *conn) write(work func() error) error {
	if err := c.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	if err := c.catchUp(); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return c.exec("COMMIT")
}

const selectAccounts = "SELECT did, first_seen, last_seen, knocks, owner, pin, blocked FROM accounts WHERE door = ? AND "

func (c *conn) accounts(query string, args ...any) (all []store.Account, err error) {
	err = c.each(func(rows *sql.Rows) error {
		var a store.Account
		var pin string
		if err := rows.Scan(&a.DID, &a.FirstSeen, &a.LastSeen, &a.Knocks, &a.Owner, &pin, &a.Blocked); err != nil {
			return err
		}
		if pin != "" {
			if err := json.Unmarshal([]byte(pin), &a.Pin); err != nil {
				return fmt.Errorf("the pin of %s is damaged: %w", a.DID, err)
			}
		}
		all = append(all, a)
		return nil
	}, query, args...)
	return all, err
}

// record may answer from the cache, so catchUp must come before it.
func (c *conn) record(did string) (store.Record, error) {
	if record, ok := c.cached[did]; ok {
		return record, nil
	}
	found, err := c.accounts(selectAccounts+"did = ?", c.door, did)
	if len(found) == 0 {
		return store.Record{}, err
	}
	return found[0].Record, err
}

const maxCached = 4096

// put stores a record. A zero one is no record.
func (c *conn) put(did string, r store.Record) (err error) {
	if len(c.cached) >= maxCached {
		clear(c.cached)
	}
	if c.cached[did] = r; r.Pin != nil {
		delete(c.cached, did) // a pin may be large
	}
	if r == (store.Record{}) {
		return c.exec("DELETE FROM accounts WHERE door = ? AND did = ?", c.door, did)
	}
	var pin []byte
	if r.Pin != nil {
		if pin, err = json.Marshal(r.Pin); err != nil {
			return err
		}
	}
	return c.exec("REPLACE INTO accounts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", c.door, did, r.FirstSeen, r.LastSeen, r.Knocks, r.Owner, string(pin), r.Blocked)
}
