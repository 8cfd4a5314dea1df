package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const statsTrace = `{"v":1,"id":"1","ts":"2027-01-15T08:00:00Z","stage":"card_get","ua_family":"curl"}
{"v":1,"id":"2","ts":"2027-01-15T08:01:00Z","stage":"signed_post","verified":true,"visitor":"5a1e","text":"Book for Priya","reply":"Which day?","ms":4}
{"v":1,"id":"3","ts":"2027-01
{"v":1,"id":"4","ts":"2027-01-16T09:00:00Z","stage":"signed_post","verified":true,"visitor":"5a1e","text":"Hi","reply":"Hi","responder_tag":"answered","skill":"a\u001b[2J\nb"}
{"v":1,"id":"5","ts":"2027-01-16T09:00:00Z","stage":"refused_post","refuse_code":-32004,"refuse_cause":"rate"}
`

func statsDir(t *testing.T, trace, owner string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"trace.jsonl": trace, "distill.yaml": owner} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const whichDayRule = "replies: [{match: Which day, skill: book-shoot, missing: [day]}]"

func TestStatsAppliesTheOwnersRulesAndLocatesSkippedLines(t *testing.T) {
	dir := statsDir(t, statsTrace, whichDayRule)
	run(t, "stats", dir).expect(t, 0, "4 rows in 1 file, from 2027-01-15 08:00 to 2027-01-16 09:00 UTC", "67% of knocks", "1 returning",
		"book-shoot", "day 1", "rate  1", `"a\x1b[2J\nb"`, "Skipped 1 line", "trace.jsonl:3:")
	run(t, "stats", "--json", filepath.Join(dir, "trace.jsonl")).expect(t, 0, `"card_reads": 1`, `"name": "book-shoot"`, `"line": 3`)
	run(t, "stats", statsDir(t, statsTrace, "")).expect(t, 0, "No outcome is known for 1 knock")
}

func TestStatsWithNothingToCountSaysWhatToDo(t *testing.T) {
	run(t, "stats", t.TempDir()).expect(t, 1, "holds no traces", "Caddyfile")
	run(t, "stats", statsDir(t, "", "")).expect(t, 0, "Nobody has come yet")
	run(t, "stats", statsDir(t, "ts,text\n", "")).expect(t, 1, "one JSON object to a line")
	run(t, "stats", statsDir(t, statsTrace, "replys: []")).expect(t, 1, "distill.yaml: line 1")
}

func TestAnExportIsReadAgainWithTheSameCounts(t *testing.T) {
	dir, shared := statsDir(t, statsTrace, whichDayRule), t.TempDir()
	fixture := filepath.Join(shared, "trace.jsonl")
	run(t, "export", dir, "--redact", "--out", fixture).expect(t, 0, "Wrote 4 redacted rows", "trace.jsonl:3:")
	run(t, "stats", shared).expect(t, 0, "4 rows", "67% of knocks", "1 returning", "book-shoot", "day 1", "rate  1")
	printed := run(t, "export", dir, "--redact").expect(t, 0, "Book for …").out
	if saved, err := os.ReadFile(fixture); err != nil || string(saved) != printed || strings.Contains(printed, "Priya") {
		t.Errorf("%v: saved\n%s\nprinted\n%s", err, saved, printed)
	}
}

func TestExportNeedsRedactAndSpoilsNoFile(t *testing.T) {
	dir := statsDir(t, statsTrace, "")
	if r := run(t, "export", dir).expect(t, 1, "add --redact"); r.out != "" {
		t.Errorf("printed %q", r.out)
	}
	run(t, "export", dir, "--redact", "--out", filepath.Join(dir, "distill.yaml")).expect(t, 1, "exists")
	run(t, "export", dir, "--redact", "--out", filepath.Join(dir, "trace-copy.jsonl")).expect(t, 1, "one of the door's traces")
	run(t, "export", statsDir(t, statsTrace+`{"v":2}`, ""), "--redact", "--out", filepath.Join(dir, "half.jsonl")).expect(t, 1, "upgrade")
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("left %v", left)
	}
}
