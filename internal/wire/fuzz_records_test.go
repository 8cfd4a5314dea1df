package wire_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// A fuzzer cannot forge a signature. So each record is tried as it comes, when only
// what a seed signed may pass, and signed afresh, when the contract's rules decide.

// fields decodes an object, or gives nil.
func fields(data []byte) object {
	value, _ := decoded(data)
	members, _ := value.(map[string]any)
	return members
}

// saysTheSame reports whether two records agree on the named members.
func saysTheSame(a, b object, names string) bool {
	return !slices.ContainsFunc(strings.Fields(names), func(name string) bool { return !reflect.DeepEqual(a[name], b[name]) })
}

// signatureOver signs the named members, or gives "" if they have no canonical form.
func signatureOver(key ed25519.PrivateKey, record object, names string) string {
	subset := object{}
	for name := range strings.FieldsSeq(names) {
		subset[name] = record[name]
	}
	payload, err := wire.Canonical(subset.json())
	if err != nil {
		return ""
	}
	return wire.Sign(key, payload)
}

func whole(value any) (float64, bool) {
	n, ok := value.(float64)
	return n, ok && n == math.Trunc(n)
}

func FuzzBinding(f *testing.F) {
	const names = "deviceDid rootDid ts typ validUntil"
	owner, device := newKey(1), newKey(2)
	good := binding(wire.DID(owner), func(p []byte) string { return wire.Sign(owner, p) }, device, nil)
	for _, changes := range []object{nil, {"ts": now + 301}, {"validUntil": now}, {"validUntil": nil}, {"rootDid": didOf(wire.P256, make([]byte, 33))}} {
		f.Add(good.with(changes).json())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b := fields(data)
		got, err := wire.VerifyBinding(data, wire.DID(device), now)
		if err == nil && b != nil && (got != wire.DID(owner) || !saysTheSame(b, fields(good.json()), names+" sig deviceSig")) {
			t.Fatalf("a binding that nobody signed names %s", got)
		}
		if b == nil {
			return
		}
		b["sig"], b["deviceSig"] = signatureOver(owner, b, names), signatureOver(device, b, names)
		ts, tsOK := whole(b["ts"])
		until, untilOK := whole(b["validUntil"])
		want := b["sig"] != "" && saysTheSame(b, good, "typ rootDid deviceDid") && tsOK && untilOK && ts <= now+300 && (until == 0 || until >= now)
		if _, err := wire.VerifyBinding(b.json(), wire.DID(device), now); (err == nil) != want {
			t.Fatalf("%s: %v", b.json(), err)
		}
	})
}

// contractKeyState is what a well-signed record says, or nil if it is invalid.
func contractKeyState(r object, root ed25519.PrivateKey) *wire.KeyState {
	epoch, ok := whole(r["epoch"])
	notBefore, hasStart := r["notBefore"].(float64)
	notAfter, hasEnd := r["notAfter"].(float64)
	op, hasOp := r["opDid"].(string)
	if r["typ"] != "muretai/keystate/1" || r["rootDid"] != wire.DID(root) || r["rootKey"] != hex.EncodeToString(root[32:]) ||
		!ok || epoch < 0 || epoch >= 1<<31 || r["opDid"] != nil && !hasOp ||
		r["notBefore"] != nil && (!hasStart || notBefore > now) || r["notAfter"] != nil && (!hasEnd || notAfter < now) {
		return nil
	}
	state := &wire.KeyState{Epoch: int64(epoch), OpDID: op}
	revoked, _ := r["revokedOps"].([]any)
	for _, element := range revoked {
		if did, ok := element.(string); ok {
			state.RevokedOps = append(state.RevokedOps, did)
		}
	}
	return state
}

func FuzzKeyState(f *testing.F) {
	root := newKey(1)
	good := keyState(root, object{"revokedOps": []any{"old", 7}, "notBefore": now, "notAfter": now})
	for _, changes := range []object{nil, {"epoch": 1 << 31}, {"encPubPqHash": nil}, {"notAfter": "never"}, {"opDid": nil}} {
		f.Add(good.with(changes).json())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, state := fields(data), wire.VerifyKeyState(data, wire.DID(root), now)
		if r == nil {
			return
		}
		names := "encNextHash encPub epoch guardiansHash notAfter notBefore opDid opNextHash revokedOps rootDid rootKey rootNextHash ts typ"
		_, postQuantum := r["encPubPqHash"]
		if state != nil && (postQuantum || !saysTheSame(r, fields(good.json()), names+" sig")) {
			t.Fatalf("a record that nobody signed gave %+v", state)
		}
		if postQuantum {
			names += " encPubPqHash"
		}
		var want *wire.KeyState
		if r["sig"] = signatureOver(root, r, names); r["sig"] != "" && len(r.json()) <= wire.MaxKeyState {
			want = contractKeyState(r, root)
		}
		if got := wire.VerifyKeyState(r.json(), wire.DID(root), now); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gave %+v, want %+v", r.json(), got, want)
		}
	})
}

func FuzzCardEnvelope(f *testing.F) {
	key := newKey(1)
	good := object{"did": wire.DID(key), "name": "Studio", "skills": []any{object{"id": "é", "n": 1.5}}}.json()
	f.Add(wire.SealCard(key, good, now))
	f.Fuzz(func(t *testing.T, data []byte) {
		if card, ts, err := wire.OpenCard(data); err == nil && (ts != now || !bytes.Equal(card, good)) {
			t.Fatalf("nobody signed %s at %d", card, ts)
		}
		card, err := wire.Canonical(object{"did": wire.DID(key), "more": fields(data)}.json())
		if err != nil {
			return
		}
		var indented bytes.Buffer
		if err := json.Indent(&indented, wire.SealCard(key, card, now), "", "\t"); err != nil {
			t.Fatal(err)
		}
		if got, ts, err := wire.OpenCard(indented.Bytes()); ts != now || !bytes.Equal(got, card) {
			t.Fatalf("%s was opened as %s, %v", card, got, err)
		}
	})
}

func FuzzLinkage(f *testing.F) {
	const domain = "studio.example"
	key, encode := newKey(1), base64.RawURLEncoding.EncodeToString
	did, good := wire.DID(key), wire.SignLinkage(key, domain, now, now+1)
	header, rest, _ := strings.Cut(good, ".")
	goodClaims, _ := base64.RawURLEncoding.DecodeString(rest[:strings.IndexByte(rest, '.')])
	f.Add(good, goodClaims)
	f.Add(good+"\n", bytes.Replace(goodClaims, []byte(domain), []byte("Studio.example.:443/"), 1))
	f.Fuzz(func(t *testing.T, token string, claims []byte) {
		if err := wire.VerifyLinkage(token, did, domain, now); (err == nil) != (token == good) {
			t.Fatalf("%q: %v", token, err)
		}
		input := header + "." + encode(claims)
		err := wire.VerifyLinkage(input+"."+encode(ed25519.Sign(key, []byte(input))), did, domain, now)
		if err != nil && bytes.Equal(claims, goodClaims) {
			t.Fatal(err)
		}
		if c := fields(claims); err == nil && c != nil && !linksTo(c, did, domain) {
			t.Fatalf("%s passed", claims)
		}
	})
}

func linksTo(claims object, did, domain string) bool {
	credential, _ := claims["vc"].(map[string]any)
	subject, _ := credential["credentialSubject"].(map[string]any)
	types, _ := credential["type"].([]any)
	origin, _ := subject["origin"].(string)
	expires, _ := claims["exp"].(float64)
	notBefore, _ := claims["nbf"].(float64)
	host, port, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(strings.TrimRight(origin, "/")), "https://"), ":")
	return claims["iss"] == did && claims["sub"] == did && subject["id"] == did && expires > now && notBefore <= now+300 &&
		slices.Contains(types, "DomainLinkageCredential") && strings.TrimSuffix(host, ".") == domain && (port == "" || strings.TrimLeft(port, "0") == "443")
}
