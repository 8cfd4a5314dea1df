package observer_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/observer"
)

// salvage returns the rows up to the end of a trace, or to one of a newer version.
func salvage(t *testing.T, trace string) (rows []observer.Row, whole bool) {
	for r := observer.NewReader(strings.NewReader(trace)); ; {
		switch row, err := r.Read(); {
		case err == nil:
			if len(row.Missing) == 0 {
				row.Missing = nil
			}
			rows = append(rows, row)
		case errors.Is(err, io.EOF), errors.Is(err, observer.ErrNewerVersion):
			return rows, errors.Is(err, io.EOF)
		case !errors.Is(err, observer.ErrBadLine):
			t.Fatalf("a line ended the stream: %v", err)
		}
	}
}

// No line costs the next one, and what was read is the same once written and read again.
func FuzzTrace(f *testing.F) {
	const last = `{"v":1,"id":"last","ts":"2027-01-15T08:00:00Z","stage":"signed_post","verified":true,"text":"Hi\n","missing":["day"],"ms":1.5}`
	for _, seed := range []string{
		last, last[:40], "\ufeff" + last + "\r\n\n", `{"TS":1800000000123,"text":"\ud83d","refuse_code":-32001}`, `{"v":2,"text":[]}`,
		`{"ts":"2027-01-15 08:00:00+0900","stage":" Card_Get"}`, `{"ts":"9999-12-31T23:59:59-01:00","text":"a"}`, `{"ts":"0000-01-01T00:00:00+01:00","text":"a"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, trace string) {
		// The first line break keeps the fuzzer from declaring the whole stream UTF-16.
		rows, whole := salvage(t, "\n"+trace+"\n"+last)
		if whole && (len(rows) == 0 || rows[len(rows)-1].ID != "last") {
			t.Fatalf("the last row was lost: %+v", rows)
		}
		var written bytes.Buffer
		w := observer.NewWriter(&written, noDrops(t))
		for _, row := range rows {
			w.Write(row)
		}
		w.Close()
		if again, _ := salvage(t, written.String()); !reflect.DeepEqual(again, rows) {
			t.Fatalf("%+v was read back as %+v", rows, again)
		}
	})
}
