package caddytest_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
)

func saying(text string) string { return "{$SITE} {\nrespond " + text + "\n}" }

func TestCaddyServesTheLastCaddyfileItAccepted(t *testing.T) {
	c := caddytest.New(t)
	expect := func(want string) {
		t.Helper()
		res, err := visitor.Do(t.Context(), c.Client(), http.MethodGet, c.URL, nil)
		if err != nil || string(res.Body) != want {
			t.Fatalf("the site said %q, %v; want %q", res.Body, err, want)
		}
	}
	c.Start(saying("first"))
	expect("first")
	if err := c.Reload(saying("second")); err != nil {
		t.Fatal(err)
	}
	if err := c.Reload("{$SITE} {\nnonsense\n}"); err == nil || !strings.Contains(err.Error(), "nonsense") {
		t.Fatalf("a bad reload gave %v", err)
	}
	if err := c.Validate(saying("third")); err != nil {
		t.Fatal(err)
	}
	expect("second")

	c.Kill()
	if _, err := visitor.Do(t.Context(), c.Client(), http.MethodGet, c.URL, nil); err == nil {
		t.Fatal("the site still answers after Kill")
	}
	c.Restart()
	expect("second")
}

func TestCPUTimeAndMemoryAreCaddys(t *testing.T) {
	c := caddytest.New(t)
	c.Start(saying("hello"))
	before := c.CPUTime()
	if err := c.Reload(saying("again")); err != nil {
		t.Fatal(err)
	}
	if after := c.CPUTime(); before <= 0 || after <= before {
		t.Errorf("CPU time went from %s to %s over a reload", before, after)
	}
	if rss := c.RSS(); rss < 1<<20 {
		t.Errorf("RSS is %d bytes", rss)
	}
}

func TestReservedPortsDiffer(t *testing.T) {
	if first, second := caddytest.Port(t), caddytest.Port(t); first == second {
		t.Errorf("port %d was given twice", first)
	}
}
