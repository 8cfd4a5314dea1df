package wire_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"filippo.io/edwards25519"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

var toBase64 = base64.StdEncoding.EncodeToString

func newKey(n byte) ed25519.PrivateKey { return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, 32)) }

func didOf(curve wire.Curve, key []byte) string {
	return wire.PublicKey{Curve: curve, Bytes: key}.DID()
}

func hashToScalar(parts ...[]byte) *edwards25519.Scalar {
	sum := sha512.Sum512(slices.Concat(parts...))
	s, _ := new(edwards25519.Scalar).SetUniformBytes(sum[:]) // fails only on another length
	return s
}

func timesBase(s *edwards25519.Scalar) *edwards25519.Point {
	return new(edwards25519.Point).ScalarBaseMult(s)
}

// smallOrder returns the eight points whose order divides 8, the identity last.
func smallOrder(t *testing.T) (points []*edwards25519.Point) {
	generator, err := new(edwards25519.Point).SetBytes(unhex(t, "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a"))
	if err != nil {
		t.Fatal(err)
	}
	for p := edwards25519.NewIdentityPoint(); len(points) < 8; {
		p = new(edwards25519.Point).Add(p, generator)
		points = append(points, p)
	}
	return points
}

// wantRefusedForgery finds a message whose forgery crypto/ed25519 accepts, so
// that only the rule on weak points can be what refuses it.
func wantRefusedForgery(t *testing.T, key []byte, forge func(message []byte) []byte) {
	t.Helper()
	if _, err := wire.ParseDID(didOf(wire.Ed25519, key)); err != nil {
		t.Errorf("the key %x does not decode as a DID: %v", key, err)
	}
	for i := range 256 {
		message := fmt.Append(nil, i)
		if sig := forge(message); ed25519.Verify(key, message, sig) {
			if wire.Verify(didOf(wire.Ed25519, key), message, toBase64(sig)) {
				t.Errorf("the key %x verifies %x", key, sig)
			}
			return
		}
	}
	t.Errorf("no forgery found for the key %x", key)
}

func TestAKeyOfSmallOrderVerifiesNothingInAnySpelling(t *testing.T) {
	ones := strings.Repeat("ff", 30)
	keys := [][]byte{unhex(t, "ed"+ones+"7f"), unhex(t, "ee"+ones+"7f")} // y = p and y = p+1
	for _, p := range smallOrder(t) {
		keys = append(keys, p.Bytes())
	}
	s := hashToScalar([]byte("s"))
	constant := func([]byte) []byte { return slices.Concat(timesBase(s).Bytes(), s.Bytes()) }
	for _, key := range keys {
		wantRefusedForgery(t, key, constant)
		key[31] ^= 0x80
		wantRefusedForgery(t, key, constant)
	}
}

func TestAnROfSmallOrderIsRefused(t *testing.T) {
	secret, points := hashToScalar([]byte("secret")), smallOrder(t)
	key := new(edwards25519.Point).Add(timesBase(secret), points[0]).Bytes()
	for _, r := range points {
		wantRefusedForgery(t, key, func(message []byte) []byte {
			s := new(edwards25519.Scalar).Multiply(hashToScalar(r.Bytes(), key, message), secret)
			return slices.Concat(r.Bytes(), s.Bytes())
		})
	}
}

func TestVerificationIsCofactorless(t *testing.T) {
	secret, nonce, message := hashToScalar([]byte("secret")), hashToScalar([]byte("nonce")), []byte("hello")
	key := timesBase(secret).Bytes()
	for i, torsion := range smallOrder(t) {
		r := new(edwards25519.Point).Add(timesBase(nonce), torsion).Bytes()
		s := new(edwards25519.Scalar).MultiplyAdd(hashToScalar(r, key, message), secret, nonce)
		if got := wire.VerifyRaw(key, message, slices.Concat(r, s.Bytes())); got != (i == 7) {
			t.Errorf("with torsion point %d in R, verification gives %t", i, got)
		}
	}
}

func TestASignatureHasOneSpelling(t *testing.T) {
	key, message, sig := newKey(1), []byte("hello"), ""
	for !strings.ContainsAny(sig, "+/") {
		message = append(message, '!')
		sig = wire.Sign(key, message)
	}
	if !wire.Verify(wire.DID(key), message, sig) {
		t.Fatal("the genuine signature is refused")
	}
	raw := ed25519.Sign(key, message)
	for name, other := range map[string]string{
		"empty": "", "unpadded": sig[:86], "over-padded": sig + "=", "URL alphabet": base64.URLEncoding.EncodeToString(raw),
		"trailing bits": sig[:85] + string(sig[85]+1) + "==", "trailing newline": sig + "\n", "leading space": " " + sig,
		"wrapped": sig[:40] + "\r\n\r\n" + sig[40:], "short": toBase64(raw[:63]), "long": toBase64(append(raw, 0)),
	} {
		if wire.Verify(wire.DID(key), message, other) {
			t.Errorf("%s verifies", name)
		}
	}
}

func TestOnlyADIDKeyOfAKnownTypeAndLengthDecodes(t *testing.T) {
	did := wire.DID(newKey(1))
	for _, bad := range []string{
		"", "did:key:", "did:key:z", "did:web:example.com", "DID" + did[3:], did + "#key", did + " ", did[:20] + "0" + did[21:], did + "é",
		"did:key:z1" + did[9:], "did:key:z" + strings.Repeat("2", wire.MaxBody),
		didOf(wire.Ed25519, make([]byte, 31)), didOf(wire.Ed25519, make([]byte, 33)), didOf(wire.P256, make([]byte, 32)), didOf("\xec\x01", make([]byte, 32)),
	} {
		if _, err := wire.ParseDID(bad); err == nil {
			t.Errorf("%.70q decodes", bad)
		}
	}
}

func TestASealedCardOpensOnlyUnderItsOwnDID(t *testing.T) {
	card := fmt.Appendf(nil, `{"did":%q,"name":"Studio"}`, wire.DID(newKey(1)))
	sealed := string(wire.SealCard(newKey(1), card, 7))
	if got, ts, err := wire.OpenCard([]byte(sealed)); err != nil || ts != 7 || !bytes.Equal(got, card) {
		t.Fatalf("got %s, %d, %v", got, ts, err)
	}
	bad := []string{"[]", string(wire.SealCard(newKey(2), card, 7))}
	for was, is := range map[string]string{"Studio": "Other", `"v":1`: `"v":2`, "agentcard": "other", `"ts":7`: `"ts":7.0`} {
		bad = append(bad, strings.Replace(sealed, was, is, 1))
	}
	for _, envelope := range bad {
		if _, _, err := wire.OpenCard([]byte(envelope)); err == nil {
			t.Errorf("%s opens", envelope)
		}
	}
}
