package traces

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/observer"
)

func TestEachKnockIsReadOnceWhileCaddyWritesRollsAndCompresses(t *testing.T) {
	const knocks = 80 // of 100 KB each, so the file rolls several times
	for compression, suffix := range map[string]string{"gzip": gzipSuffix, "zstd": zstdSuffix} {
		t.Run(compression, func(t *testing.T) {
			c := caddytest.New(t)
			c.Setenv("RESPONDER", caddytest.NewResponder(t, caddytest.Echo).URL)
			c.Start(`{$SITE} {
				agent_entry {$SITE} {
					name Studio
					responder {$RESPONDER}
					store memory
					trace traces {
						roll_size 1MiB
						roll_keep 100
						roll_compression ` + compression + `
					}
				}
			}`)
			door, sent := c.Door(c.URL), make(chan struct{})
			t.Cleanup(func() { <-sent })
			go func() {
				defer close(sent)
				for i := range knocks {
					text := strconv.Itoa(i) + strings.Repeat(" word", 10000)
					if _, err := door.Send(t.Context(), visitor.NewKnock(keyfile.New(), door.DID, text, time.Now())); err != nil {
						t.Error(err)
						return
					}
				}
			}()
			var earlier []string
			caddytest.Eventually(t, "every knock to be read, and the files compressed", func() bool {
				rolled, _ := filepath.Glob(c.Path("traces/trace-*" + suffix))
				var read []string
				s, err := Read(t.Context(), c.Path("traces"), nil, func(row *observer.Row) {
					if number, _, ok := strings.Cut(row.Text, " "); ok {
						read = append(read, number)
					}
				})
				// The row that Caddy is writing just now may be torn, and no other.
				torn := s.Skipped == 1 && s.Faults[0].File == "trace.jsonl" && strings.Contains(s.Faults[0].Cause, "cut off")
				if must(t, err); s.Skipped > 0 && !torn || len(read) < len(earlier) || !slices.Equal(read[:len(earlier)], earlier) {
					t.Fatalf("read %v after %v: %+v", read, earlier, s)
				}
				earlier = read
				return !torn && len(read) >= knocks && len(rolled) >= 5
			})
			// A row is queued after its reply, so the next knock's can overtake it.
			if got, want := slices.Sorted(slices.Values(earlier)), slices.Sorted(slices.Values(numbers(0, knocks))); !slices.Equal(got, want) {
				t.Errorf("read %v", earlier)
			}
		})
	}
}
