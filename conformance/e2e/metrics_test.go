package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

func scrapeMetrics(t *testing.T, c *caddytest.Caddy) string {
	t.Helper()
	res := get(t, c, "http://"+c.Admin+"/metrics")
	wantStatus(t, "the metrics", res, http.StatusOK)
	return string(res.Body)
}

// metricLine completes a sample that has no prefix, and $SITE for the door's URL.
func metricLine(c *caddytest.Caddy, sample string) string {
	return "\ncaddy_agent_entry_" + strings.ReplaceAll(sample, "$SITE", c.URL) + "\n"
}

func wantMetrics(t *testing.T, c *caddytest.Caddy, samples ...string) {
	t.Helper()
	scrape := scrapeMetrics(t, c)
	for _, sample := range samples {
		if !strings.Contains(scrape, metricLine(c, sample)) {
			t.Errorf("the metrics lack %s", sample)
		}
	}
}

func TestMetricsAndCountersSurviveReloadsThatWorkAndThatFail(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL, ""))
	door := c.Door(c.URL)
	k := fromStranger(door, "hello")
	answered(t, door, k)
	wantRefusal(t, door, k, wire.CodeReplay)

	c.WriteFile("plain", "")
	for i, caddyfile := range []string{
		site("", byURL+withLanes(60, 700), ""),
		// These fail with no door at all, in Provision, and after a door has opened.
		"https://localhost:{$PORT} {\ntls absent.crt absent.key\n}\n",
		site("", byURL+"key_file absent.key", ""),
		site("", byURL+withLanes(60, 800), doorAt("{$SITE}/desk", byURL+"trace plain/below")),
	} {
		if err := c.Reload(caddyfile); (err == nil) != (i == 0) {
			t.Fatalf("reload %d gave %v", i, err)
		}
		wantMetrics(t, c,
			`knocks_total{door="$SITE",stage="signed_post"} 1`,
			`refusals_total{cause="replay",door="$SITE"} 1`,
			`outcomes_total{door="$SITE",outcome="failed"} 0`,
			`responder_duration_seconds_count{door="$SITE"} 1`,
			`lane_size{door="$SITE",lane="total"} 700`,
			`store_up{door="$SITE"} 1`)
		if doors := adminDoors(t, c); len(doors) != 1 || doors[0].Counters.Stages["signed_post"] != 1 {
			t.Errorf("after reload %d the doors are %+v", i, doors)
		}
	}
	if err := c.Reload("{$SITE} {\nrespond ok\n}\n"); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(scrapeMetrics(t, c), "caddy_agent_entry_") || len(adminDoors(t, c)) != 0 {
		t.Error("a door that was removed is still reported")
	}
}

func TestNoMetricHasAWordThatAVisitorChose(t *testing.T) {
	t.Parallel()
	const word = "zebra"
	c, _ := newCaddy(t, func(w http.ResponseWriter, _ caddytest.Call) {
		caddytest.Answer{Text: word, Outcome: word, Skill: word}.Write(w)
	})
	c.Start(site("", byURL, ""))
	k := fromStranger(c.Door(c.URL), word)
	send(t, c, http.MethodPost, c.URL, bodyOf(t, k), "Content-Type", "application/json", "User-Agent", word)
	wantMetrics(t, c, `client_requests_total{door="$SITE",family="other"} 1`, `lane_used{door="$SITE",lane="total"} 1`)
	if scrape := scrapeMetrics(t, c); strings.Contains(scrape, word) || strings.Contains(scrape, k.From) {
		t.Error("the metrics hold the visitor's word or DID")
	}
}

func TestOwnerSeesThatTheStoreIsDown(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.WriteFile("plain", "")
	c.Start(site("", byURL+"store sqlite plain/door.db\n", ""))
	door := c.Door(c.URL)
	wantRefusal(t, door, fromStranger(door, "hello"), wire.CodeInternal)
	wantMetrics(t, c, `store_up{door="$SITE"} 0`, `store_errors_total{door="$SITE"} 1`)
	if strings.Contains(scrapeMetrics(t, c), "lane_used{") || adminDoors(t, c)[0].StoreError == "" {
		t.Error("a store that is down passes for one with empty lanes")
	}
	ownerRuns(t, c, 0, []string{"doors"}, "Store is down", "? of 600")
	ownerRuns(t, c, 1, []string{"block", door.DID}, "store failed")
}

func TestDroppedTraceRowsAreCounted(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL+"trace trace {\nroll_size 1MiB\n}\n", ""))
	door := c.Door(c.URL)
	const none = `trace_dropped_rows_total{door="$SITE"} 0`
	// A file is opened with its first row, and that would make the directory again.
	wantEcho(t, door, "hello")
	waitForRows(t, c.Path("trace/visits.jsonl"), 1)
	waitForRows(t, c.Path("trace/trace.jsonl"), 1)
	wantMetrics(t, c, none)

	// With a file in the directory's place, the next roll fails.
	if err := os.Rename(c.Path("trace"), c.Path("moved")); err != nil {
		t.Fatal(err)
	}
	c.WriteFile("trace", "")
	for range 12 {
		wantEcho(t, door, strings.Repeat("padding ", 7500))
	}
	caddytest.Eventually(t, "a dropped row", func() bool { return !strings.Contains(scrapeMetrics(t, c), metricLine(c, none)) })
}
