package observer_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
	"github.com/caddyagententry/caddy-agent-entry/observer"
)

func readRows(t *testing.T, text string) (rows []observer.Row, faults []string) {
	t.Helper()
	for r := observer.NewReader(strings.NewReader(text)); ; {
		switch row, err := r.Read(); {
		case err == nil:
			rows = append(rows, row)
		case errors.Is(err, observer.ErrBadLine):
			faults = append(faults, fmt.Sprintf("%d: %v", r.Line(), err))
		case errors.Is(err, io.EOF):
			return rows, faults
		default:
			t.Fatal(err)
		}
	}
}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheKeptSampleReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := sample(t, "row-v1.jsonl")
	want := wholeRows([]byte(clean))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": utf16, "no last newline": strings.TrimSpace(clean),
		"CRLF":         strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":  strings.ReplaceAll(clean, "\n", "\n \t\n\n"),
		"joined files": strings.ReplaceAll(clean, "\n", "\n\ufeff"),
		"capitals":     strings.NewReplacer(`"ts"`, `"TS"`, "card_get", "Card_Get").Replace(clean),
		"ISO offset":   strings.ReplaceAll(clean, "T08:00:00.25Z", "T09:00:00.25+0100"),
		"ISO space":    strings.ReplaceAll(clean, "T08:", " 08:"),
		"more members": strings.ReplaceAll(clean, "}\n", `,"note":{"a":1}}`+"\n"),
	} {
		if rows, faults := readRows(t, text); len(rows) != 4 || !reflect.DeepEqual(rows, want) || faults != nil {
			t.Errorf("%s: got %+v with faults %q", name, rows, faults)
		}
	}
}

func TestTheReferencesRowsAreReadAsTheyAre(t *testing.T) {
	at := time.Date(2027, 1, 15, 8, 0, 0, 250e6, time.UTC)
	want := []observer.Row{
		{TS: at, Stage: "signed_post", Verified: new(true), Text: "Book a shoot"},
		{TS: at, Stage: "card_get"},
		{TS: at, Stage: "refused_post", Verified: new(false), Text: "Hi \ufffd", RefuseCode: -32001},
		{Stage: "signed_post", Verified: new(true), Text: "Hello"},
	}
	if rows, faults := readRows(t, sample(t, "reference.jsonl")); !reflect.DeepEqual(rows, want) || faults != nil {
		t.Errorf("got %+v with faults %q", rows, faults)
	}
}

func TestABadLineIsLocatedAndCostsNoOtherRow(t *testing.T) {
	const good = `{"stage":"card_get"}` + "\n"
	for _, c := range [][2]string{
		{`{"stage":"signed_post","text":"Ali`, "cut off"},
		{`{"stage":"card_get"}{"stage":"card_get"}`, "not valid JSON"},
		{"\x00\x00\x00", "not valid JSON"},
		{`["Alice"]`, "not a JSON object"},
		{`null`, "neither a stage nor a text"},
		{`{"stage":"card_get","verified":"Alice"}`, `"verified" has the wrong type`},
		{`{"stage":"card_get","ts":"01/02/2027"}`, "RFC 3339"},
		{`{"stage":"card_get","ts":"NaN"}`, "RFC 3339"},
		{`{"stage":"card_get","ts":1e18}`, "RFC 3339"},
		{`{"text":"s` + "\xe9" + `ance"}`, "not UTF-8"},
		{`{"text":"` + strings.Repeat("x", 5<<20) + `"}`, "longer than 4 MiB"},
		{`{"a":` + strings.Repeat("[", 1<<20), "not valid JSON"},
	} {
		rows, faults := readRows(t, good+"\n"+c[0]+"\n"+good)
		if len(rows) != 2 || len(faults) != 1 || !strings.HasPrefix(faults[0], "3: ") || !strings.Contains(faults[0], c[1]) || strings.Contains(faults[0], "Ali") {
			t.Errorf("%.50q: %d rows, faults %q; want 2, and %q at line 3", c[0], len(rows), faults, c[1])
		}
	}
}

func TestANewerRowSaysToUpgrade(t *testing.T) {
	for _, line := range []string{`{"v":2,"stage":"card_get"}`, `{"text":{"parts":[]},"v":2}`} {
		_, err := observer.NewReader(strings.NewReader(line)).Read()
		if !errors.Is(err, observer.ErrNewerVersion) || errors.Is(err, observer.ErrBadLine) || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestTheLargestRowThatADoorWritesIsRead(t *testing.T) {
	escapes := strings.Repeat("\x01", wire.MaxText)
	row := observer.Row{V: 1, ID: "1", Stage: "signed_post", Text: escapes, Reply: escapes}
	var file bytes.Buffer
	w := observer.NewWriter(&file, noDrops(t))
	w.Write(row)
	w.Close()
	if rows, faults := readRows(t, file.String()); !reflect.DeepEqual(rows, []observer.Row{row}) {
		t.Errorf("%d rows, faults %q", len(rows), faults)
	}
}

func TestAFailingStreamIsNotMistakenForItsEnd(t *testing.T) {
	r := observer.NewReader(io.MultiReader(strings.NewReader("{\"stage\":\"card_get\"}\n{\"sta"), iotest.ErrReader(io.ErrClosedPipe)))
	if _, err := r.Read(); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Read(); !errors.Is(err, io.ErrClosedPipe) || r.Line() != 2 {
		t.Errorf("line %d: %v", r.Line(), err)
	}
}
