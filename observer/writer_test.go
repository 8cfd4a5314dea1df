package observer_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/observer"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func noDrops(t *testing.T) func(int, error) {
	return func(rows int, cause error) { t.Errorf("dropped %d rows: %v", rows, cause) }
}

// wholeRows leaves out the lines that are not JSON.
func wholeRows(trace []byte) (rows []observer.Row) {
	for line := range bytes.Lines(trace) {
		var row observer.Row
		if json.Unmarshal(line, &row) == nil {
			rows = append(rows, row)
		}
	}
	return rows
}

func TestVersion1RowsAreWrittenAndReadAsInTheKeptSample(t *testing.T) {
	sample, err := os.ReadFile("testdata/row-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	v, ts := observer.Version, time.Date(2027, 1, 15, 8, 0, 0, 250e6, time.UTC)
	rows := []observer.Row{
		{V: v, ID: "01", TS: ts, Stage: "card_get", UAFamily: "curl"},
		{
			V: v, ID: "02", TS: ts, Stage: "signed_post", Verified: new(true), Visitor: "5a1e", Conversation: "9f2c",
			Text: "Book a séance\n\"soon\"", Reply: "Which day?", ResponderTag: "missing_field", Skill: "book-shoot",
			Missing: []string{"day"}, UAFamily: "node", WBADID: "did:key:zOperator", MS: 1.5,
		},
		{V: v, ID: "03", TS: ts, Stage: "anon_post", Verified: new(false), Text: "Hello", RefuseCode: -32603},
		{V: v, ID: "04", TS: ts, Stage: "refused_post", Verified: new(false), RefuseCode: -32004, RefuseCause: "rate"},
	}
	var disk bytes.Buffer
	w := observer.NewWriter(&disk, noDrops(t))
	for _, row := range rows {
		w.Write(row)
	}
	w.Close()
	if disk.String() != string(sample) {
		t.Errorf("wrote\n%swant\n%s", &disk, sample)
	}
	if got := wholeRows(sample); !reflect.DeepEqual(got, rows) {
		t.Errorf("the sample reads as %+v", got)
	}
}

func TestARowReachesTheDiskWithoutClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var writes atomic.Int64
		w := observer.NewWriter(writerFunc(func(p []byte) (int, error) { writes.Add(1); return len(p), nil }), noDrops(t))
		for want := int64(1); want <= 2; want++ {
			w.Write(observer.Row{})
			time.Sleep(time.Second)
			if got := writes.Load(); got != want {
				t.Fatalf("%d writes, want %d", got, want)
			}
		}
	})
}

func TestConcurrentRowsArriveOnceAndAFileCanRollAfterAnyWrite(t *testing.T) {
	seen := map[string]int{}
	w := observer.NewWriter(writerFunc(func(p []byte) (int, error) {
		if len(p) >= 1<<20 || !bytes.HasSuffix(p, []byte("\n")) {
			t.Errorf("a write of %d bytes is too large, or ends inside a line", len(p))
		}
		for _, row := range wholeRows(p) {
			seen[row.ID]++
		}
		return len(p), nil
	}), noDrops(t))
	var knocks sync.WaitGroup
	for i := range 500 {
		knocks.Go(func() { w.Write(observer.Row{ID: strconv.Itoa(i), Text: strings.Repeat("x\n", 2000)}) })
	}
	knocks.Wait()
	w.Close()
	for i := range 500 {
		if times := seen[strconv.Itoa(i)]; times != 1 {
			t.Fatalf("row %d was written %d times", i, times)
		}
	}
}

func TestAStuckDiskHoldsUpNobodyAndEveryRowIsWrittenOrCounted(t *testing.T) {
	var written, dropped int
	stuck, freed := make(chan struct{}), make(chan struct{})
	stick := sync.OnceFunc(func() { close(stuck) })
	w := observer.NewWriter(writerFunc(func(p []byte) (int, error) {
		stick()
		<-freed
		written += bytes.Count(p, []byte("\n"))
		return len(p), nil
	}), func(rows int, _ error) { dropped += rows })

	row := observer.Row{Text: strings.Repeat("x", 64<<10)}
	w.Write(row)
	<-stuck
	for range 999 {
		w.Write(row)
	}
	close(freed)
	w.Close()
	if dropped == 0 || written < 2 || written+dropped != 1000 {
		t.Errorf("of 1000 rows %d were written and %d counted", written, dropped)
	}
}

func TestAFullDiskIsCountedAndSpoilsNoLaterRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var disk bytes.Buffer
		var room, dropped atomic.Int64
		w := observer.NewWriter(writerFunc(func(p []byte) (int, error) {
			n, _ := disk.Write(p[:min(len(p), int(room.Load())-disk.Len())])
			if n < len(p) {
				return n, syscall.ENOSPC
			}
			return n, nil
		}), func(rows int, cause error) {
			if dropped.Add(int64(rows)); !errors.Is(cause, syscall.ENOSPC) {
				t.Errorf("the cause is %v", cause)
			}
		})
		room.Store(1500)
		for _, id := range []string{"fits", "torn", "lost"} {
			w.Write(observer.Row{ID: id, Text: strings.Repeat("x", 1000)})
			time.Sleep(time.Second)
		}
		room.Store(9000)
		w.Write(observer.Row{ID: "later"})
		w.Close()
		if rows := wholeRows(disk.Bytes()); len(rows) != 2 || rows[0].ID != "fits" || rows[1].ID != "later" || dropped.Load() != 2 {
			t.Errorf("%d rows were counted, and the disk holds %s", dropped.Load(), &disk)
		}
	})
}

func TestRowsThatAreNotUTF8OrComeAfterCloseAreCounted(t *testing.T) {
	var disk bytes.Buffer
	var dropped int
	w := observer.NewWriter(&disk, func(rows int, _ error) { dropped += rows })
	w.Write(observer.Row{Text: "\xff"})
	w.Write(observer.Row{Text: "fine"})
	w.Close()
	w.Write(observer.Row{Text: "late"})
	w.Close()
	if rows := wholeRows(disk.Bytes()); len(rows) != 1 || rows[0].Text != "fine" || dropped != 2 {
		t.Errorf("%d rows were counted, and the disk holds %s", dropped, &disk)
	}
}
