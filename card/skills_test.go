package card_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/caddyagententry/caddy-agent-entry/card"
)

const menu = `[
  {
    "id": "book-shoot",
    "name": "Book a séance",
    "description": "Needs a day",
    "tags": ["booking"],
    "examples": ["Friday?"]
  }
]
`

func readSkills(t *testing.T, content string) ([]card.Skill, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "skills.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return card.ReadSkills(path)
}

func TestSkillsFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	want := []card.Skill{{ID: "book-shoot", Name: "Book a séance", Description: "Needs a day", Tags: []string{"booking"}, Examples: []string{"Friday?"}}}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(menu)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean":       menu,
		"CRLF":        strings.ReplaceAll(menu, "\n", "\r\n"),
		"BOM":         "\ufeff" + menu,
		"UTF-16":      utf16,
		"blank lines": "\n\t\n" + strings.ReplaceAll(menu, "\n", " \n\n"),
		"one line":    strings.ReplaceAll(menu, "\n", ""),
		"escapes":     strings.ReplaceAll(menu, "é", `\u00e9`),
		"letter case": strings.NewReplacer(`"id"`, `"ID"`, `"name"`, `"Name"`).Replace(menu),
	} {
		if got, err := readSkills(t, content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBrokenSkillsFileNamesThePlaceAndTheFix(t *testing.T) {
	edit := func(old, with string) string { return strings.Replace(menu, old, with, 1) }
	for name, tc := range map[string][]string{
		"empty":          {"", "write []"},
		"null":           {"null", "write []"},
		"an object":      {`{"skills": []}`, "array"},
		"a comment":      {"// Our menu\n" + menu, "no comments"},
		"cut off":        {menu[:40], "line 4"},
		"trailing comma": {edit(`"Friday?"]`, `"Friday?"],`), "line 7", "not valid JSON"},
		"two arrays":     {menu + menu, "line 10"},
		"Windows-1252":   {edit("é", "\xe9"), "line 4", "save the file as UTF-8"},
		"misspelt key":   {edit("examples", "exampels"), "line 7", "exampels", "examples"},
		"repeated key":   {edit(`"name"`, `"ID"`), "line 4"},
		"wrong type":     {edit(`["booking"]`, `"booking"`), "line 6", "tags", "arrays of strings"},
		"no id":          {edit("book-shoot", " "), "skill 1", `"id"`},
		"no name":        {`[{"id": "a"}]`, `"a"`, `"name"`},
		"one id twice":   {`[{"id": "a", "name": "A"}, {"id": "a", "name": "B"}]`, `"a"`, "its own"},
		"deep":           {strings.Repeat("[", 100_000), "line 1"},
		"too large":      {"[" + strings.Repeat(" ", 2<<20) + "]", "limit"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := readSkills(t, tc[0])
			wantError(t, err, append(tc[1:], "skills.json")...)
		})
	}
}

func TestAMissingSkillsFileCanBeToldFromAnEmptyMenu(t *testing.T) {
	if _, err := card.ReadSkills(filepath.Join(t.TempDir(), "skills.json")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if skills, err := readSkills(t, "[]"); err != nil || len(skills) != 0 {
		t.Errorf("an empty menu gives %v, %v", skills, err)
	}
}
