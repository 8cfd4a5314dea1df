package e2e

import (
	"crypto/ed25519"
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

func rehearsalFrom(key ed25519.PrivateKey, door *visitor.Door, text string) visitor.Knock {
	k := from(key, door, text)
	k.Rehearsal = true
	return k
}

func rehearsalKey(t *testing.T, c *caddytest.Caddy) ed25519.PrivateKey {
	t.Helper()
	key, err := keyfile.Read(c.Path("trace/rehearsal.key"))
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestRehearsalsSpendTheirOwnLaneAndLeaveNoTrace(t *testing.T) {
	t.Parallel()
	c, responder := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL+"trace trace\nrate {\naccount 1\ntotal 1\nrehearsal 2\n}", ""))
	door := c.Door(c.URL)
	key := rehearsalKey(t, c)
	wantPrivate(t, c.Path("trace/rehearsal.key"))
	if wire.DID(key) == door.DID {
		t.Fatal("rehearsal.key is the door's own key")
	}

	// The key makes a rehearsal, with the flag or without it.
	for _, k := range []visitor.Knock{rehearsalFrom(key, door, "flagged"), from(key, door, "unflagged")} {
		answered(t, door, k)
		if call := responder.Last(); !call.Envelope.Rehearsal || !call.Envelope.Verified {
			t.Errorf("the responder got %s", call.Body)
		}
		wantRefusal(t, door, k, wire.CodeReplay)
	}
	wantRefusal(t, door, rehearsalFrom(key, door, "one too many"), wire.CodeRateLimited)
	wantEcho(t, door, "a real visitor")
	c.Stop()

	if rows := waitForRows(t, c.Path("trace/trace.jsonl"), 1); rows[0].Text != "a real visitor" {
		t.Errorf("the trace holds %+v", rows)
	}
	for _, r := range rowsIn(t, c.Path("trace/visits.jsonl")) {
		if r.Stage != "card_get" {
			t.Errorf("a refused rehearsal left the row %+v", r)
		}
	}
}

func TestRehearsalFlagFromAnotherKeyBooksNothing(t *testing.T) {
	t.Parallel()
	c, responder := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL+"trace trace\nrate {\nrehearsal 10\n}", ""))
	door := c.Door(c.URL)

	wantRefusal(t, door, rehearsalFrom(keyfile.New(), door, "Book a shoot"), wire.CodeSignature)
	if n := len(responder.Calls()); n != 0 {
		t.Errorf("the responder got %d calls", n)
	}
}

func TestRehearsalKeyIsUnwrittenAndRefusedWhileItsLaneIsOff(t *testing.T) {
	t.Parallel()
	c, responder := newCaddy(t, caddytest.Echo)
	const off = byURL + "trace trace\n"
	c.Start(site("", off, ""))
	door := c.Door(c.URL)
	if _, err := os.Stat(c.Path("trace/rehearsal.key")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("rehearsal.key exists with the lane off (%v)", err)
	}

	if err := c.Reload(site("", off+"rate {\nrehearsal 10\n}", "")); err != nil {
		t.Fatal(err)
	}
	key := rehearsalKey(t, c)
	answered(t, door, rehearsalFrom(key, door, "on"))

	if err := c.Reload(site("", off, "")); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, door, rehearsalFrom(key, door, "off"), wire.CodeSignature)
	wantRefusal(t, door, from(key, door, "off and unflagged"), wire.CodeSignature)
	if n := len(responder.Calls()); n != 1 {
		t.Errorf("the responder got %d calls, want 1", n)
	}
}
