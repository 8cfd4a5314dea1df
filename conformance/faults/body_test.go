package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// An outsize is a body that is refused with no wait.
type outsize struct {
	payload
	status int
	says   string
}

func outsizesAt(path string) []outsize {
	const part = `{"kind":"text","text":"a"},`
	parts := `{"message":{"kind":"message","messageId":"m","parts":[` + strings.Repeat(part, wire.MaxBody/len(part)-10) + `{}]}}`
	partsStatus := http.StatusBadRequest
	if path != "/message:send" {
		parts, partsStatus = rpcStart+parts+"}", http.StatusOK
	}
	const depth, tooLarge = 100_000, http.StatusRequestEntityTooLarge
	block := spaces(64 << 10)
	return []outsize{
		{payload{name: "100MB", contentType: typeJSON, length: 100e6, start: rpcStart, filler: block}, tooLarge, "1 MiB"},
		{payload{name: "100MB untyped", length: 100e6, start: rpcStart, filler: block}, tooLarge, "1 MiB"},
		{payload{name: "endless", contentType: typeJSON, filler: block}, tooLarge, "1 MiB"},
		{payload{name: "endless untyped", start: rpcStart, filler: block}, tooLarge, "1 MiB"},
		{whole("deep arrays", typeJSON, rpcStart+strings.Repeat("[", depth)+strings.Repeat("]", depth)+"}"), http.StatusBadRequest, "one JSON object"},
		{whole("deep objects", typeJSON, rpcStart+strings.Repeat(`{"a":`, depth)+"1"+strings.Repeat("}", depth+1)), http.StatusBadRequest, "one JSON object"},
		{whole("tiny parts", typeJSON, parts), partsStatus, "65536 bytes"},
	}
}

func (f *front) wantRefused(path string, o outsize) {
	f.t.Helper()
	res, err := f.post(path, o.payload, func() {})
	if err != nil || res.Status != o.status || !bytes.Contains(res.Body, []byte(o.says)) || res.Header.Get("Retry-After") != "" {
		f.t.Errorf("%s at %s: HTTP %d %v %.300q, %v; want %d and %q", o.name, path, res.Status, res.Header, res.Body, err, o.status, o.says)
	}
}

func TestOutsizeBodiesAreRefusedWhileTheSiteServes(t *testing.T) {
	t.Parallel()
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			f := newFront(t, protocol)
			for _, path := range addresses {
				for _, o := range outsizesAt(path) {
					f.wantRefused(path, o)
					f.wantServing()
				}
			}
			f.wantUnderCap()
		})
	}
}

func BenchmarkOutsize(b *testing.B) {
	for _, protocol := range protocols {
		for _, o := range outsizesAt("/") {
			b.Run(protocol+"/"+o.name, func(b *testing.B) {
				f := newFront(b, protocol)
				for b.Loop() {
					f.wantRefused("/", o)
				}
				b.ReportMetric(float64(f.peakMemory()>>20), "peak-MiB")
			})
		}
	}
}

const (
	crowdSize  = 500
	nearlyFull = wire.MaxBody - 1<<10
)

var (
	tricklers = []payload{
		{name: "a trickle", contentType: typeJSON, length: 1000, start: rpcStart, filler: " "},
		{name: "an untyped trickle", start: rpcStart, filler: " "},
		{name: "an untyped trickle with no jsonrpc", start: `{"a":"`, filler: "a"},
		{name: "untyped nesting", start: `{"a":` + strings.Repeat("[", 9000), filler: " "},
		{name: "white space", contentType: typeJSON, filler: " "},
		{name: "untyped white space", filler: " "},
		{name: "nothing", contentType: typeJSON, length: 1000},
		{name: "untyped nothing", length: 1000},
	}
	hoarders = []payload{
		{name: "a large knock", contentType: typeJSON, length: wire.MaxBody, start: rpcStart + spaces(nearlyFull), filler: " "},
		{name: "a large untyped knock", start: rpcStart + spaces(nearlyFull), filler: " "},
		{name: "a large untyped string", start: `{"a":"` + spaces(nearlyFull), filler: " "},
		{name: "much untyped white space", start: spaces(nearlyFull), filler: " "},
	}
)

// A crowd is connections that send a byte a second and never finish.
type crowd struct {
	running sync.WaitGroup
	mu      sync.Mutex
	ended   map[int]int // by status
}

// gather spreads crowdSize connections over every kind at every address, and returns once all are open.
func (f *front) gather(kinds []payload) *crowd {
	c := &crowd{ended: map[int]int{}}
	for i := range crowdSize {
		path, p := addresses[i%len(addresses)], kinds[i/len(addresses)%len(kinds)]
		p.pause = time.Second
		connected := make(chan struct{})
		c.running.Go(func() {
			res, err := f.post(path, p, func() { close(connected) })
			large := len(p.start) >= nearlyFull
			switch {
			case err == nil && res.Status == http.StatusRequestTimeout:
			case err == nil && large && res.Status == http.StatusRequestEntityTooLarge && res.Header.Get("Retry-After") != "":
			case large && path == "/" && !strings.HasPrefix(p.start, rpcStart) && res.Status == siteStatus:
			default:
				f.t.Errorf("%s, %s at %s: HTTP %d %.100q, %v", f.protocol, p.name, path, res.Status, res.Body, err)
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			c.ended[res.Status]++
		})
		<-connected
	}
	return c
}

func (c *crowd) count(status int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ended[status]
}

// serveThrough calls visit again and again until the crowds have gone.
func serveThrough(visit func(), crowds ...*crowd) {
	gone := make(chan struct{})
	go func() {
		for _, c := range crowds {
			c.running.Wait()
		}
		close(gone)
	}()
	for {
		visit()
		select {
		case <-gone:
			return
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// The crowds wait out the real deadline, so they all do it at once.
func TestCrowdsThatTrickleAreCutOffWhileTheSiteServes(t *testing.T) {
	t.Parallel()
	webhook := whole("a webhook", typeJSON, fmt.Sprintf(`{"order":%q}`, spaces(nearlyFull)))
	fronts := []*front{newFront(t, http1), newFront(t, http2)}
	var light, heavy []*crowd
	for _, f := range fronts {
		light, heavy = append(light, f.gather(tricklers)), append(heavy, f.gather(hoarders))
	}
	serveThrough(func() {
		for _, f := range fronts {
			f.wantServing()
			if res, err := f.post("/", webhook, func() {}); res.Status != siteStatus {
				t.Errorf("%s: the site's large webhook got HTTP %d, %v", f.protocol, res.Status, err)
			}
		}
	}, append(light, heavy...)...)

	for i, f := range fronts {
		if heavy[i].count(http.StatusRequestTimeout) == 0 || heavy[i].count(http.StatusRequestEntityTooLarge) == 0 {
			t.Errorf("%s: the large bodies ended as %v, want some held and some refused at once", f.protocol, heavy[i].ended)
		}
		// Together these are more than there is room for, so each must give its room back.
		for range 40 {
			f.wantRefused("/", outsize{whole("a padded knock", typeJSON, rpcStart+spaces(nearlyFull)+"1}"), http.StatusOK, "Invalid params"})
		}
		caddytest.WantEcho(t, f.doors[0], strings.Repeat("a", 60_000))
		f.wantUnderCap()
	}
}

func BenchmarkCrowd(b *testing.B) {
	for _, protocol := range protocols {
		for name, kinds := range map[string][]payload{"trickling": tricklers, "hoarding": hoarders} {
			b.Run(protocol+"/"+name, func(b *testing.B) {
				f := newFront(b, protocol)
				idle := f.peakMemory()
				var slowest time.Duration
				for b.Loop() {
					serveThrough(func() {
						began := time.Now()
						caddytest.WantEcho(b, f.doors[0], "an ordinary knock")
						slowest = max(slowest, time.Since(began))
					}, f.gather(kinds))
				}
				b.ReportMetric(float64(idle>>20), "idle-MiB")
				b.ReportMetric(float64(f.peakMemory()>>20), "peak-MiB")
				b.ReportMetric(float64(slowest.Milliseconds()), "slowest-knock-ms")
			})
		}
	}
}
