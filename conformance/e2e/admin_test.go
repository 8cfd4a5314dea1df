package e2e

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// adminDoor spells out the JSON that owners' scripts rely on, apart from the
// product's own types.
type adminDoor struct {
	URL        string `json:"url"`
	DID        string `json:"did"`
	Store      string `json:"store"`
	StoreError string `json:"store_error"`
	Tracing    bool   `json:"tracing"`
	Lanes      []struct {
		Name string `json:"name"`
		Size int    `json:"size"`
		Used int    `json:"used"`
	} `json:"lanes"`
	Counters struct {
		Stages   map[string]int `json:"stages"`
		Outcomes map[string]int `json:"outcomes"`
		Refusals map[string]int `json:"refusals"`
		Clients  map[string]int `json:"clients"`
	} `json:"counters"`
}

func adminURL(c *caddytest.Caddy, route string) string {
	return "http://" + c.Admin + "/agent_entry/" + route
}

func adminDoors(t *testing.T, c *caddytest.Caddy) []adminDoor {
	t.Helper()
	res := get(t, c, adminURL(c, "doors"))
	wantStatus(t, "the doors", res, http.StatusOK)
	return decode[struct {
		Doors []adminDoor `json:"doors"`
	}](t, res.Body).Doors
}

func TestAdminAPICountsByStageOutcomeCauseAndClient(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, func(w http.ResponseWriter, call caddytest.Call) {
		switch text := call.Envelope.Text; text {
		case "fail":
			w.WriteHeader(http.StatusBadGateway)
		default:
			caddytest.Answer{Text: "noted", Outcome: text}.Write(w)
		}
	})
	c.Start(site("", byURL+inMemory+"trace trace\nrate {\nrehearsal 10\n}\n", ""))
	door := c.Door(c.URL)
	k := fromStranger(door, "handoff")
	answered(t, door, k)
	answered(t, door, fromStranger(door, "no-such-outcome"))
	answered(t, door, rehearsalFrom(rehearsalKey(t, c), door, "answered"))
	wantRefusal(t, door, fromStranger(door, "fail"), wire.CodeInternal)
	send(t, c, http.MethodPost, c.URL, bodyOf(t, k), "Content-Type", "application/json", "User-Agent", "curl/8")

	d := adminDoors(t, c)[0]
	if d.URL != c.URL || d.DID != door.DID || d.Store != "memory" || !d.Tracing {
		t.Errorf("the door is %+v", d)
	}
	if lane := d.Lanes[0]; lane.Name != "total" || lane.Used != 3 || lane.Size != 600 {
		t.Errorf("the first lane is %+v, want total with 3 of 600", lane)
	}
	wantCounts := func(got, want map[string]int) {
		t.Helper()
		if maps.DeleteFunc(got, func(name string, n int) bool { return n == 0 || name == "card_get" }); !maps.Equal(got, want) {
			t.Errorf("counted %v, want %v", got, want)
		}
	}
	if d.Counters.Stages["card_get"] == 0 || d.Counters.Clients["curl"] != 1 {
		t.Errorf("the card's reads or curl's knock are missing from %+v", d.Counters)
	}
	wantCounts(d.Counters.Stages, map[string]int{"signed_post": 3, "rehearsal": 1, "refused_post": 1})
	wantCounts(d.Counters.Outcomes, map[string]int{"handoff": 1, "unlabelled": 1, "failed": 1})
	wantCounts(d.Counters.Refusals, map[string]int{"replay": 1})
	ownerRuns(t, c, 0, []string{"doors"}, door.DID, "3 of 600", "handoff", "replay")
}

func TestOwnersViewIsNotOnThePublicSide(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	withOrigin(t, c)
	c.Start(site("", byURL, toOrigin))
	door, key := c.Door(c.URL), keyfile.New()
	for _, path := range []string{"/metrics", "/agent_entry/doors", "/agent_entry/accounts", "/agent_entry/blocks/" + wire.DID(key)} {
		for _, method := range []string{http.MethodGet, http.MethodPut} {
			wantStatus(t, method+" "+path, send(t, c, method, c.URL+path, ""), originStatus)
		}
	}
	answered(t, door, from(key, door, "not blocked"))
}

func TestAdminAPIRefusesABadRequestAndSaysWhy(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL, ""))
	did := wire.DID(keyfile.New())
	for _, bad := range []struct {
		method, route string
		status        int
		says          string
	}{
		{"GET", "accounts?limit=1001", 400, "from 1 to 1000"},
		{"GET", "accounts?limit=0", 400, "from 1 to 1000"},
		{"GET", "accounts?cursor=" + strings.Repeat("a", 600), 400, "cursor"},
		{"GET", "accounts?door=https://other.example", 404, c.URL},
		{"GET", "accounts/" + did, 404, "no account"},
		{"PUT", "blocks/alice", 400, "not a did:key"},
		{"PUT", "blocks/" + did[:40], 400, "did:key"},
		{"GET", "blocks/" + did, 405, "DELETE or PUT"},
		{"POST", "doors", 405, "GET"},
	} {
		res := send(t, c, bad.method, adminURL(c, bad.route), "")
		if says := decode[map[string]string](t, res.Body)["error"]; res.Status != bad.status || !strings.Contains(says, bad.says) {
			t.Errorf("%s %.60s: HTTP %d %q, want %d and %q", bad.method, bad.route, res.Status, says, bad.status, bad.says)
		}
	}
	if body := string(get(t, c, adminURL(c, "accounts")).Body); body != "{\"accounts\":[]}\n" {
		t.Errorf("the refused requests left %s", body)
	}
}

func TestOneURLIsOneDoorAndTwoURLsMayShareAKey(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.WriteFile("door.key", string(keyfile.Format(keyfile.New())))
	const shared = byURL + "key_file door.key\n"
	second := "http://" + caddytest.Loopback(caddytest.Port(t))
	twice := func(options string) string { return second + " {\n" + doorAt("{$SITE}", options) + "}\n" }
	c.Start(site("", shared, doorAt("{$SITE}/desk", shared)) + twice(shared))
	door := c.Door(c.URL)
	wantEcho(t, door, "on the first port")
	send(t, c, http.MethodPost, second, bodyOf(t, fromStranger(door, "on the second")), "Content-Type", "application/json")

	doors := adminDoors(t, c)
	slices.SortFunc(doors, func(a, b adminDoor) int { return strings.Compare(a.URL, b.URL) })
	if len(doors) != 2 || doors[0].DID != doors[1].DID || doors[0].Counters.Stages["signed_post"] != 2 || doors[1].Counters.Stages["signed_post"] != 0 {
		t.Errorf("want two doors with one DID, and both knocks on the first: %+v", doors)
	}
	wantMetrics(t, c, `knocks_total{door="$SITE",stage="signed_post"} 2`)
	for _, query := range []string{"", "?door=" + door.DID, "?door=" + url.QueryEscape(c.URL+"/desk/")} {
		if body := string(get(t, c, adminURL(c, "accounts"+query)).Body); strings.Count(body, "did:key:") != 2 {
			t.Errorf("accounts%s gave %s, want two accounts", query, body)
		}
	}
	for _, other := range []string{byURL, shared + inMemory} {
		if err := c.Validate(site("", shared, "") + twice(other)); err == nil || !strings.Contains(err.Error(), "one URL is one door") {
			t.Errorf("one URL with two keys or stores gave %v", err)
		}
	}
}

func TestStartUpLogNamesTheDIDURLStoreAndTracing(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL+"trace trace\n", doorAt("{$SITE}/desk", byURL+inMemory)))
	c.WaitLog("the door is open", c.Door(c.URL).DID, `"url":"`+c.URL+`"`, `"store":"sqlite `, `"tracing":true`)
	c.WaitLog("the door is open", c.Door(c.URL+"/desk").DID, c.URL+"/desk", `"store":"memory"`, `"tracing":false`)
}
