package term

import "testing"

func TestStrangersTextCannotSteerTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\u202e\u009b\r\"土曜日\"\n"
	if got, want := Quote(hostile), `"\x1b[2J\u202e\u009b\r\"土曜日\"\n"`; got != want {
		t.Errorf("Quote gave %s, want %s", got, want)
	}
	if got, want := Printable(hostile), `\x1b[2J\u202e\u009b\r"土曜日"`+"\n"; got != want {
		t.Errorf("Printable gave %s, want %s", got, want)
	}
}

func TestExcerptCountsCharacters(t *testing.T) {
	for text, want := range map[string]string{"土曜日": `"土曜日"`, "土曜日に": `"土曜日"…`} {
		if got := Excerpt(text, 3); got != want {
			t.Errorf("Excerpt(%q) = %s, want %s", text, got, want)
		}
	}
}
