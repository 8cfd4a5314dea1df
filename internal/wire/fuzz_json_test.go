package wire_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// decoded reads JSON with encoding/json, as a second opinion.
func decoded(data []byte) (value any, ok bool) {
	ok = utf8.Valid(data) && json.Unmarshal(data, &value) == nil
	return value, ok
}

// encoding/json turns a lone surrogate into U+FFFD, so it cannot judge one.
var surrogate = regexp.MustCompile(`\\u[dD][89a-fA-F]`)

// signable applies the contract's limits on numbers and nesting, and drops the sign of zero.
func signable(value any, depth int) (_ any, ok bool) {
	ok = depth <= 64
	inner := func(v any) any {
		v, innerOK := signable(v, depth+1)
		ok = ok && innerOK
		return v
	}
	switch v := value.(type) {
	case float64:
		if v == 0 {
			return 0, ok
		}
		return v, ok && math.Abs(v) >= 0.0001 && math.Abs(v) < 1<<53
	case []any:
		for i := range v {
			v[i] = inner(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = inner(v[name])
		}
	}
	return value, ok
}

// Each pair is an escape of encoding/json's that the canonical form lacks.
var unescape = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u2028`, "\u2028", `\u2029`, "\u2029")

func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{
		`{"b":[1.0,-0,1e2,0.0001,9007199254740991],"a":"\u00e9\/<\u2028\u001f\b","a\u0000":null}`, `{"a":1e999,"a":true}`,
		`{"\ud83d\ude00":1,"\uffff":2}`, `"\ud800"`, `9007199254740992`, `0.00009`, "\ufeff{}", `[1,]`, `{} {}`, ``,
		strings.Repeat("[", 66) + strings.Repeat("]", 66),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := wire.Canonical(data)
		if err == nil {
			if again, err := wire.Canonical(got); err != nil || !bytes.Equal(again, got) {
				t.Fatalf("%s became %s, %v", got, again, err)
			}
		}
		value, ok := decoded(data)
		if !ok && json.Valid(data) && utf8.Valid(data) {
			return // a number overflows, which matters only if no duplicate replaces it
		}
		value, fits := signable(value, 0)
		if err != nil && (!ok || !fits || surrogate.Match(data)) {
			return
		}
		want, _ := json.Marshal(value)
		if !ok || !fits || string(got) != unescape.Replace(string(want)) {
			t.Fatalf("got %s, %v; encoding/json writes %s", got, err, want)
		}
	})
}

func FuzzMessagePayload(f *testing.F) {
	f.Add("context", "from", "id", "a\n\"\\\x00\u2028é", "to", int32(-1), true)
	f.Fuzz(func(t *testing.T, context, from, id, text, to string, timestamp int32, hasContext bool) {
		if !utf8.ValidString(strings.Join([]string{context, from, id, text, to}, " ")) {
			return
		}
		m := wire.Message{From: from, MessageID: id, Text: text, Timestamp: int64(timestamp), To: to}
		want := map[string]any{"contextId": nil, "from": from, "messageId": id, "text": text, "timestamp": float64(timestamp), "to": to}
		if hasContext {
			m.ContextID, want["contextId"] = &context, context
		}
		got, _ := decoded(m.Payload())
		if canonical, _ := wire.Canonical(m.Payload()); !reflect.DeepEqual(got, want) || !bytes.Equal(canonical, m.Payload()) {
			t.Fatalf("%+v is signed as %s", m, m.Payload())
		}
	})
}

// keyInDID is base58 by schoolbook arithmetic. No known key starts with a zero byte.
func keyInDID(did string) []byte {
	digits, ok := strings.CutPrefix(did, "did:key:z")
	if !ok || len(did) > 512 || strings.HasPrefix(digits, "1") {
		return nil
	}
	n := new(big.Int)
	for _, c := range []byte(digits) {
		digit := strings.IndexByte("123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz", c)
		if digit < 0 {
			return nil
		}
		n.Mul(n, big.NewInt(58)).Add(n, big.NewInt(int64(digit)))
	}
	raw := n.Bytes()
	if len(raw) == 34 && raw[0] == 0xed && raw[1] == 1 || len(raw) == 35 && raw[0] == 0x80 && raw[1] == 0x24 {
		return raw
	}
	return nil
}

func FuzzDID(f *testing.F) {
	did := wire.DID(newKey(1))
	for _, seed := range []string{did, did + "#key", did[:9] + "1" + did[9:], did[:20] + "é" + did[22:], didOf(wire.P256, make([]byte, 33)), "did:key:z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, did string) {
		key, err := wire.ParseDID(did)
		if want := keyInDID(did); string(key.Curve)+string(key.Bytes) != string(want) || (err == nil) != (want != nil) {
			t.Fatalf("got %x, %v; want %x", key, err, want)
		}
		if err == nil && key.DID() != did {
			t.Fatalf("the key is also spelt %s", key.DID())
		}
	})
}
