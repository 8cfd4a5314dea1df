package traces

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/caddyagententry/caddy-agent-entry/observer"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rows spells the rows numbered from first up to end, a second apart.
func rows(first, end int) string {
	var b strings.Builder
	for i := first; i < end; i++ {
		fmt.Fprintf(&b, `{"v":1,"id":"%d","ts":%d,"stage":"signed_post","text":"Book %x"}`+"\n", i, 1800000000+i, uint64(i)*0x9e3779b97f4a7c15)
	}
	return b.String()
}

func numbers(first, end int) (ids []string) {
	for i := first; i < end; i++ {
		ids = append(ids, strconv.Itoa(i))
	}
	return ids
}

func compressed(suffix, text string, options ...zstd.EOption) string {
	var b bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&b)
	if suffix == zstdSuffix {
		w, _ = zstd.NewWriter(&b, options...)
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func directory(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func readIDs(t *testing.T, dir string) (ids []string, s Summary) {
	t.Helper()
	var done, total int64
	s, err := Read(t.Context(), dir, func(d, all int64) {
		if d < done || d > all {
			t.Errorf("progress went from %d to %d of %d", done, d, all)
		}
		done, total = d, all
	}, func(row *observer.Row) { ids = append(ids, row.ID) })
	if must(t, err); done != total || s.Rows != len(ids) {
		t.Errorf("ended at %d of %d bytes, with %d rows counted as %d", done, total, len(ids), s.Rows)
	}
	return ids, s
}

func TestEveryKindOfFileIsReadOnceOldestFirst(t *testing.T) {
	ids, s := readIDs(t, directory(t, map[string]string{
		"traces.jsonl":                        rows(0, 2),
		"trace-31.12.2026-size.jsonl.gz":      compressed(gzipSuffix, rows(2, 4)),
		"trace-01.01.2027-time.jsonl.zst":     compressed(zstdSuffix, rows(4, 6)),
		"trace-02.01.2027-size.jsonl":         rows(6, 8),
		"trace-02.01.2027-size.jsonl.gz":      compressed(gzipSuffix, rows(6, 8))[:30],
		"trace-02.01.2027-size.jsonl.zst.tmp": "half",
		"trace.jsonl":                         rows(7, 10),
		"visits.jsonl.gz":                     compressed(gzipSuffix, rows(10, 11)),
		"visits.jsonl":                        rows(11, 12),
		"audit.jsonl":                         rows(90, 91),
	}))
	if !slices.Equal(ids, numbers(0, 12)) || s.Files != 7 || s.Skipped != 0 {
		t.Errorf("read %v: %+v", ids, s)
	}
}

func TestRollingAndCompressingDuringAReadChangesNothing(t *testing.T) {
	dir := directory(t, map[string]string{"trace-a-size.jsonl": rows(0, 2), "trace-b-size.jsonl": rows(2, 4), "trace.jsonl": rows(4, 6)})
	in := func(name string) string { return filepath.Join(dir, name) }
	var ids []string
	s, err := Read(t.Context(), dir, nil, func(row *observer.Row) {
		if ids = append(ids, row.ID); len(ids) == 1 {
			must(t, os.WriteFile(in("trace-b-size.jsonl.zst"), []byte(compressed(zstdSuffix, rows(2, 4))), 0o600))
			must(t, os.Remove(in("trace-b-size.jsonl")))
			must(t, os.Rename(in("trace.jsonl"), in("trace-c-size.jsonl")))
			must(t, os.WriteFile(in("trace.jsonl"), []byte(rows(6, 8)), 0o600))
		}
	})
	if must(t, err); !slices.Equal(ids, numbers(0, 6)) || s.Skipped != 0 {
		t.Errorf("read %v: %+v", ids, s)
	}
}

func TestALineThatWasBeingWrittenIsReadToItsEndAndNoFurther(t *testing.T) {
	dir := directory(t, map[string]string{"trace-a-size.jsonl": rows(0, 1), "trace.jsonl": rows(1, 2)[:20]})
	s, err := Read(t.Context(), dir, nil, func(*observer.Row) {
		must(t, os.WriteFile(filepath.Join(dir, "trace.jsonl"), []byte(rows(1, 9)), 0o600))
	})
	if must(t, err); s.Rows != 2 || s.Skipped != 0 {
		t.Errorf("%+v", s)
	}
}

func TestATruncatedCompressedFileLosesOnlyItsTail(t *testing.T) {
	for _, suffix := range []string{gzipSuffix, zstdSuffix} {
		whole, name := compressed(suffix, rows(0, 20000)), "trace-a-size.jsonl"+suffix
		ids, s := readIDs(t, directory(t, map[string]string{name: whole[:len(whole)/2], "trace.jsonl": rows(20000, 20001)}))
		kept := len(ids) - 1
		if kept < 8000 || !slices.Equal(ids, append(numbers(0, kept), "20000")) || s.Skipped != 1 ||
			!strings.HasPrefix(s.Faults[0].String(), fmt.Sprintf("%s:%d: the rest", name, kept+1)) {
			t.Errorf("%s: kept %d: %+v", suffix, kept, s)
		}
	}
}

func TestAFileThatCannotBeDecompressedIsAFault(t *testing.T) {
	_, s := readIDs(t, directory(t, map[string]string{
		"trace-a-size.jsonl.gz":  rows(0, 1),
		"trace-b-size.jsonl.zst": compressed(zstdSuffix, rows(0, 5000), zstd.WithWindowSize(2*maxWindow), zstd.WithEncoderConcurrency(1)),
	}))
	if s.Rows != 0 || s.Skipped != 2 || s.Faults[0].Line != 1 || !strings.Contains(s.Faults[1].Cause, "exceed") {
		t.Errorf("%+v", s)
	}
}

func TestEveryBadLineIsCountedAndTheFirstAreLocated(t *testing.T) {
	_, s := readIDs(t, directory(t, map[string]string{"trace.jsonl": rows(0, 1) + strings.Repeat("{\"v\n", 50) + rows(1, 2)}))
	if s.Rows != 2 || s.Skipped != 50 || len(s.Faults) != 20 || s.Faults[0].String() != "trace.jsonl:2: not a row: the JSON is cut off" {
		t.Errorf("%+v", s)
	}
}

func TestRowsWithNoIDGetOnesThatSurviveARoll(t *testing.T) {
	const hello, bye = `{"ts":1,"text":"Hello"}` + "\n", `{"ts":1,"text":"Bye"}` + "\n"
	before, _ := readIDs(t, directory(t, map[string]string{"traces.jsonl": hello + bye + hello}))
	after, _ := readIDs(t, directory(t, map[string]string{"traces-a.jsonl.gz": compressed(gzipSuffix, hello+bye), "traces.jsonl": "\r\n" + hello + hello}))
	if !slices.Equal(before, after[:3]) || len(slices.Compact(slices.Sorted(slices.Values(after)))) != 4 {
		t.Errorf("before %v, after %v", before, after)
	}
}

func TestWhatCannotBeReadSaysWhatToDo(t *testing.T) {
	odd := t.TempDir()
	must(t, os.Mkdir(filepath.Join(odd, "trace.jsonl"), 0o700))
	for dir, want := range map[string]string{
		t.TempDir():                "add `trace <dir>`",
		filepath.Join(odd, "nope"): "does not exist; name the directory",
		odd:                        "not a regular file",
		directory(t, map[string]string{"trace.jsonl": rows(0, 1) + `{"v":2}`}): "trace.jsonl:2: version 2: the row is from a newer release; upgrade",
	} {
		if _, err := Read(t.Context(), dir, nil, func(*observer.Row) {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFileOfAnotherUserSaysToRunAsCaddys(t *testing.T) {
	dir := directory(t, map[string]string{"trace-a-size.jsonl": rows(0, 1)})
	must(t, os.Chmod(filepath.Join(dir, "trace-a-size.jsonl"), 0))
	_, err := Read(t.Context(), dir, nil, func(*observer.Row) {})
	if os.Geteuid() <= 0 {
		err = advise(fs.ErrPermission, dir) // modes bind neither root nor Windows
	}
	if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "Caddy's user") {
		t.Error(err)
	}
}

func TestCancellingStopsARead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, err := Read(ctx, directory(t, map[string]string{"trace.jsonl": rows(0, 5000)}), nil, func(*observer.Row) { cancel() })
	if !errors.Is(err, context.Canceled) || s.Rows > linesPerReport {
		t.Errorf("%+v: %v", s, err)
	}
}

func TestRepeatsAreDroppedAmongManyRows(t *testing.T) {
	if ids, _ := readIDs(t, directory(t, map[string]string{"trace.jsonl": rows(0, 20000) + rows(0, 20001)})); !slices.Equal(ids, numbers(0, 20001)) {
		t.Errorf("read %d rows", len(ids))
	}
}

func BenchmarkReadAMillionRows(b *testing.B) {
	f, err := os.Create(filepath.Join(b.TempDir(), "trace.jsonl"))
	must(b, err)
	for i := 0; i < 1e6; i += 1000 {
		_, err := f.WriteString(rows(i, i+1000))
		must(b, err)
	}
	must(b, f.Close())
	for b.Loop() {
		_, err := Read(b.Context(), filepath.Dir(f.Name()), nil, func(*observer.Row) {})
		must(b, err)
	}
}
