package wire_test

import (
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

func TestCanonicalHasOneSpelling(t *testing.T) {
	for in, want := range map[string]string{
		`{"\ud83d\udc26":1,"\uff5e":2}`:      "{\"\uff5e\":2,\"\U0001F426\":1}", // RFC 8785 has the other order
		`"\u003c\u003e\u0026\/\u2028\u007f"`: "\"<>&/\u2028\x7f\"",
		`"\u001F\u000A\u000b"`:               `"\u001f\n\u000b"`,
		`"\ufffd"`:                           "\"\ufffd\"",
		`{"a":1,"A":2,"\u0061":3}`:           `{"A":2,"a":3}`,
		" [ true ,\r\n{ } , [ ] , null ] ":   `[true,{},[],null]`,
		`[1.0,1e3,-0,0.0001,-0.50]`:          `[1,1000,0,0.0001,-0.5]`,
		`-9007199254740991`:                  `-9007199254740991`,
	} {
		if got, err := wire.Canonical([]byte(in)); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", in, got, err, want)
		}
	}
}

func TestCanonicalRefusesWhatRuntimesReadDifferently(t *testing.T) {
	for _, in := range []string{
		`9007199254740992`, `-9007199254740992`, `1e21`, `1e999`, `0.00009`, `-1e-7`,
		`"\ud800"`, `"\udc00\ud800"`, `{"\ud800":1}`, "\"\xff\"", "\ufeff{}",
		``, `{}{}`, `{"a":1,}`, `[1,]`, `{"a"}`, `{"a":`, `NaN`,
		strings.Repeat("[", 1000) + strings.Repeat("]", 1000),
	} {
		if got, err := wire.Canonical([]byte(in)); err == nil {
			t.Errorf("%.40q gave %.40q", in, got)
		}
	}
}

func TestANameHasNoRoomForASentenceOrAURL(t *testing.T) {
	for name, want := range map[string]bool{
		"book-shoot": true, "party_size": true, "予約": true, strings.Repeat("é", 64): true,
		"": false, "-x": false, "two words": false, "https://x.example": false, "a\n": false, "\xff": false, strings.Repeat("a", 65): false,
	} {
		if wire.IsName(name) != want {
			t.Errorf("IsName(%q) is not %t", name, want)
		}
	}
}
