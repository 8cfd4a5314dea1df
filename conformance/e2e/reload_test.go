package e2e

import (
	"bytes"
	"net/http"
	"sync"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

const inMemory = "store memory\n"

func TestReplayGuardAndAccountsSurviveAReload(t *testing.T) {
	t.Parallel()
	c, responder := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL+inMemory, ""))
	door, key := c.Door(c.URL), keyfile.New()
	k := from(key, door, "hello")
	answered(t, door, k)

	if err := c.Reload(site("", byURL+inMemory+"description Changed\n"+withLanes(70, 700), "")); err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(c.Door(c.URL).Card, []byte("Changed")) {
		t.Error("the reload did not reach the card")
	}
	wantRefusal(t, door, k, wire.CodeReplay)
	answered(t, door, from(key, door, "again"))
	if responder.Last().Envelope.FirstContact {
		t.Error("the account was forgotten")
	}
}

func TestLanesStayFullOverAReloadAndTakeTheirNewSizes(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL+inMemory+withLanes(1, 2), ""))
	door, regular := c.Door(c.URL), keyfile.New()
	reload := func(account, total int) {
		t.Helper()
		if err := c.Reload(site("", byURL+inMemory+withLanes(account, total), "")); err != nil {
			t.Fatal(err)
		}
	}
	answered(t, door, from(regular, door, "fills the account's lane"))

	reload(1, 2)
	if refusal := wantRefusal(t, door, from(regular, door, "hello"), wire.CodeRateLimited); refusal.RetryAfter <= 0 {
		t.Error("the refusal has no Retry-After")
	}
	wantEcho(t, door, "fills the aggregate lane")

	reload(1, 3)
	wantEcho(t, door, "takes the one new place")
	wantRefusal(t, door, fromStranger(door, "hello"), wire.CodeRateLimited)
}

func TestFailedReloadLeavesTheDoorAsItWas(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	const options = byURL + inMemory + "trace trace\n"
	c.Start(site("", options, ""))
	door := c.Door(c.URL)
	k := fromStranger(door, "before")
	answered(t, door, k)

	for _, bad := range []string{
		site("", options+"key_file absent.key", ""),
		site("", options, doorAt("{$SITE}/desk", byURL+"key_file absent.key")),
		// This one passes validation, and fails only after the first door has opened.
		site("", options, doorAt("{$SITE}/desk", byURL+"trace trace/door.json/below")),
	} {
		if c.Reload(bad) == nil {
			t.Fatalf("Caddy accepted %s", bad)
		}
	}
	if err := c.Reload(site("", options, "")); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, door, k, wire.CodeReplay)
	wantEcho(t, door, "after")
	waitForRows(t, c.Path("trace/trace.jsonl"), 2)
}

func TestKnockInFlightDuringAReloadIsAnsweredAndTraced(t *testing.T) {
	t.Parallel()
	for _, route := range []route{direct, proxied} {
		t.Run(route.name, func(t *testing.T) {
			t.Parallel()
			reloaded := make(chan struct{})
			c, responder := newCaddy(t, func(w http.ResponseWriter, call caddytest.Call) {
				<-reloaded
				caddytest.Echo(w, call)
			})
			release := sync.OnceFunc(func() { close(reloaded) })
			defer release()
			caddyfile := site("", "responder "+route.target+"\ntrace trace\n"+inMemory, route.routes)
			c.Start(caddyfile)
			door := c.Door(c.URL)

			result := make(chan error, 1)
			go func() {
				_, err := door.Send(t.Context(), fromStranger(door, "slow"))
				result <- err
			}()
			caddytest.Eventually(t, "the call", func() bool { return len(responder.Calls()) == 1 })
			if err := c.Reload(caddyfile); err != nil {
				t.Fatal(err)
			}
			release()
			if err := <-result; err != nil {
				t.Fatal(err)
			}
			waitForRows(t, c.Path("trace/trace.jsonl"), 1)
		})
	}
}
