package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/testenv"
)

func TestEveryRestaurantRequestIsAnsweredAndTraced(t *testing.T) {
	t.Parallel()
	var texts []string
	for line := range strings.Lines(readFile(t, testenv.Shared(t, "corpus/sgd-restaurant.jsonl"))) {
		texts = append(texts, decode[struct {
			Text string `json:"text"`
		}](t, []byte(line)).Text)
	}
	const requests = 952
	if len(texts) != requests {
		t.Fatalf("the corpus has %d requests, want %d", len(texts), requests)
	}
	c, responder := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL+"trace trace\n"+withLanes(60, 10_000), ""))
	door := c.Door(c.URL)

	inParallel(16, requests, func(i int) {
		reply, err := door.Send(t.Context(), fromStranger(door, texts[i]))
		if err != nil || reply.Text != caddytest.Echoed(texts[i]) {
			t.Errorf("request %d, %q, got %q, %v", i+1, texts[i], reply.Text, err)
		}
	})
	if n := len(responder.Calls()); n != requests {
		t.Errorf("the responder got %d calls", n)
	}
	c.Stop()

	var traced []string
	visitors := map[string]bool{}
	for _, r := range waitForRows(t, c.Path("trace/trace.jsonl"), requests) {
		if r.Stage != "signed_post" || !r.Verified || r.Reply != caddytest.Echoed(r.Text) {
			t.Errorf("the trace holds %+v", r)
		}
		traced, visitors[r.Visitor] = append(traced, r.Text), true
	}
	slices.Sort(texts)
	slices.Sort(traced)
	if !slices.Equal(traced, texts) {
		t.Error("the traced texts are not those sent")
	}
	if len(visitors) != requests {
		t.Errorf("the trace names %d visitors", len(visitors))
	}
}
