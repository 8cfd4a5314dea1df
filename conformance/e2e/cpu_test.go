package e2e

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
)

const (
	benchKeys        = 1000 // and so the requests in one round
	benchConnections = 32
	benchMaxRounds   = 200
	benchText        = "Do you have a table for four on Saturday at seven?"
	benchAnswer      = `{"text":"Yes, at seven or at half past eight.","outcome":"answered","skill":"book-table"}`
)

// A cpuCase is one kind of request to a site with a door, in front of toOrigin.
type cpuCase struct {
	name    string
	options string // of the door
	request func(b *testing.B, door *visitor.Door, key ed25519.PrivateKey) exchange
	// signed adds one verification and one signature to the baseline.
	signed bool
}

var cpuCases = []cpuCase{
	{"knock", byURL + inMemory, knockExchange, true},
	{"knock-default-store", byURL, knockExchange, true},
	{"knock-traced", byURL + inMemory + "trace trace", knockExchange, true},
	{"knock-by-path", byPath + inMemory, knockExchange, true},
	{"site-request", byURL + inMemory, pageExchange, false},
}

// An exchange is a prepared request, and the check of the door's response to it.
type exchange struct {
	method, path string
	body         []byte
	check        func(visitor.Response) error
}

func knockExchange(b *testing.B, door *visitor.Door, key ed25519.PrivateKey) exchange {
	k := from(key, door, benchText)
	return exchange{http.MethodPost, "/", []byte(bodyOf(b, k)), func(res visitor.Response) error {
		_, err := visitor.ReadReply(res, door.DID, k, time.Now())
		return err
	}}
}

func pageExchange(*testing.B, *visitor.Door, ed25519.PrivateKey) exchange {
	return exchange{http.MethodGet, "/page", nil, isFromBackend}
}

func isFromBackend(res visitor.Response) error {
	if res.Status != http.StatusOK || string(res.Body) != benchAnswer {
		return fmt.Errorf("HTTP %d %.200q is not the backend's answer", res.Status, res.Body)
	}
	return nil
}

// BenchmarkCPU compares the CPU time of two Caddy processes that get the same
// requests for the same backend: one with a door, and one with only reverse_proxy.
//
//	go test ./conformance/e2e -run '^$' -bench CPU -benchtime 30x
//
// An iteration is a round of 1,000 requests to each, in alternating order so
// that a machine's drift falls on both. Per request, it reports
//
//	door-µs    the CPU time of the Caddy with the door
//	proxy-µs   the CPU time of the other
//	crypto-µs  the CPU time of one crypto/ed25519 Verify and one Sign
//	ratio      door / (proxy + crypto), which for "knock" should be at most 1.25
func BenchmarkCPU(b *testing.B) {
	keys := make([]ed25519.PrivateKey, benchKeys)
	for i := range keys {
		keys[i] = keyfile.New()
	}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", typeJSON)
		fmt.Fprint(w, benchAnswer)
	}))
	defer backend.Close()
	for _, tc := range cpuCases {
		b.Run(tc.name, func(b *testing.B) { tc.measure(b, backend.URL, keys) })
	}
}

func (tc cpuCase) measure(b *testing.B, backend string, keys []ed25519.PrivateKey) {
	start := func(caddyfile string) *caddytest.Caddy {
		c := caddytest.New(b)
		c.Setenv("RESPONDER", backend)
		c.Setenv("ORIGIN", backend)
		c.Start(caddyfile)
		return c
	}
	const room = benchMaxRounds + 1
	withDoor := start(site("", withLanes(room, room*benchKeys)+tc.options, toOrigin))
	plain := start("{$SITE} {\n" + toOrigin + "}")
	door := withDoor.Door(withDoor.URL)

	round := func(n int) (crypto time.Duration) {
		exchanges := make([]exchange, len(keys))
		for i, key := range keys {
			exchanges[i] = tc.request(b, door, key)
		}
		order := []*caddytest.Caddy{plain, withDoor}
		if n%2 == 1 {
			slices.Reverse(order)
		}
		for _, c := range order {
			for i, res := range exchangeAll(b, c, exchanges) {
				check := exchanges[i].check
				if c == plain {
					check = isFromBackend
				}
				if err := check(res); err != nil {
					b.Fatal(err)
				}
			}
		}
		if tc.signed {
			crypto = cryptoCPU(b, door.DID, keys)
		}
		return crypto
	}

	round(0) // opens the connections and makes the accounts
	// The clocks run from before the first round to after the last, so they
	// count what a process does between requests: collecting garbage, tracing.
	doorStart, proxyStart := withDoor.CPUTime(), plain.CPUTime()
	var crypto time.Duration
	rounds := 0
	for b.Loop() {
		if rounds++; rounds > benchMaxRounds {
			b.Fatalf("use a -benchtime of at most %dx", benchMaxRounds)
		}
		crypto += round(rounds)
	}
	doorCPU, proxyCPU := withDoor.CPUTime()-doorStart, plain.CPUTime()-proxyStart

	perRequest := func(d time.Duration) float64 { return d.Seconds() * 1e6 / float64(rounds*len(keys)) }
	b.ReportMetric(0, "ns/op") // a round's wall time is mostly this process's work
	b.ReportMetric(perRequest(doorCPU), "door-µs")
	b.ReportMetric(perRequest(proxyCPU), "proxy-µs")
	b.ReportMetric(perRequest(crypto), "crypto-µs")
	b.ReportMetric(float64(doorCPU)/float64(proxyCPU+crypto), "ratio")
}

// exchangeAll leaves the responses unchecked, so that verifying them does not
// compete with Caddy for the cores.
func exchangeAll(b *testing.B, c *caddytest.Caddy, exchanges []exchange) []visitor.Response {
	client := c.Client()
	responses, errs := make([]visitor.Response, len(exchanges)), make([]error, len(exchanges))
	inParallel(benchConnections, len(exchanges), func(i int) {
		e := exchanges[i]
		responses[i], errs[i] = visitor.Do(b.Context(), client, e.method, c.URL+e.path, e.body)
	})
	if err := cmp.Or(errs...); err != nil {
		b.Fatal(err)
	}
	return responses
}

// cryptoCPU is the time to verify a knock from each key and to sign as many replies with one key.
func cryptoCPU(b *testing.B, to string, keys []ed25519.PrivateKey) time.Duration {
	payload := visitor.NewKnock(keys[0], to, benchText, time.Now()).Payload()
	publics, signatures := make([]ed25519.PublicKey, len(keys)), make([][]byte, len(keys))
	for i, key := range keys {
		publics[i], signatures[i] = key.Public().(ed25519.PublicKey), ed25519.Sign(key, payload)
	}
	return caddytest.ThreadCPU(b, func() {
		for i := range keys {
			if !ed25519.Verify(publics[i], payload, signatures[i]) {
				b.Fatal("a signature does not verify")
			}
			signatures[i] = ed25519.Sign(keys[0], payload)
		}
	})
}
