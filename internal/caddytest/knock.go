package caddytest

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
)

// DoorAt is the directive for a door at url.
func DoorAt(url, options string) string {
	return fmt.Sprintf("agent_entry %s {\nname Studio\n%s\n}\n", url, options)
}

// WithLanes is the option that sizes the account and aggregate lanes.
func WithLanes(account, total int) string {
	return fmt.Sprintf("rate {\naccount %d\ntotal %d\n}\n", account, total)
}

// From is a fresh knock that key signs.
func From(key ed25519.PrivateKey, door *visitor.Door, text string) visitor.Knock {
	return visitor.NewKnock(key, door.DID, text, time.Now())
}

// FromStranger is a knock from a key that nobody has seen.
func FromStranger(door *visitor.Door, text string) visitor.Knock {
	return From(keyfile.New(), door, text)
}

// Answered knocks, and ends the test unless a signed reply comes back.
func Answered(t testing.TB, door *visitor.Door, k visitor.Knock) visitor.Reply {
	t.Helper()
	reply, err := door.Send(t.Context(), k)
	if err != nil {
		t.Fatalf("knocking at %s with %.60q: %v", door.Dialled, k.Text, err)
	}
	return reply
}

// WantEcho checks that a stranger's knock reaches an echoing responder and comes back signed.
func WantEcho(t testing.TB, door *visitor.Door, text string) {
	t.Helper()
	if reply := Answered(t, door, FromStranger(door, text)); reply.Text != Echoed(text) {
		t.Errorf("%s answered %q, want %q", door.Dialled, reply.Text, Echoed(text))
	}
}

// WantRefusal knocks, and ends the test unless the door refuses with code.
func WantRefusal(t testing.TB, door *visitor.Door, k visitor.Knock, code int) visitor.Refusal {
	t.Helper()
	reply, err := door.Send(t.Context(), k)
	refusal, ok := errors.AsType[*visitor.Refusal](err)
	if !ok || refusal.Code != code {
		t.Fatalf("got the reply %.60q and the error %v, want the refusal %d", reply.Text, err, code)
	}
	return *refusal
}

// InParallel calls work for each index below n, on a fixed number of goroutines.
func InParallel(workers, n int, work func(i int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	group.Wait()
}

// ReadFile returns a file's content, and ends the test if it cannot.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
