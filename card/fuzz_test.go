package card_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/caddyagententry/caddy-agent-entry/card"
)

// A file reads the same however it was saved, and the same once written out again.
func FuzzSkillsFile(f *testing.F) {
	for _, seed := range []string{menu, `[]`, `[null]`, `[{"ID":"a","Name":"\u00e9","input_modes":["x"],"tags":[null]}]`, `[{"id":"a","name":"b"},{"id":"a","name":"c"}]`} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "skills.json")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.HasPrefix(text, "\ufeff") {
			return
		}
		read := func(text string) ([]card.Skill, error) {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			return card.ReadSkills(path)
		}
		skills, err := read(text)
		spellings := []string{"\ufeff\r\n" + strings.ReplaceAll(text, "\n", "\r\n")}
		if err == nil {
			written, _ := json.Marshal(skills)
			spellings = append(spellings, string(written))
		}
		if err == nil && !json.Valid([]byte(text)) || err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Fatalf("got %q, %v", skills, err)
		}
		for _, spelling := range spellings {
			if again, againErr := read(spelling); (againErr == nil) != (err == nil) || fmt.Sprintf("%q", again) != fmt.Sprintf("%q", skills) {
				t.Fatalf("got %q, %v, but from %q got %q, %v", skills, err, spelling, again, againErr)
			}
		}
	})
}
