package wire

import (
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"testing"

	"filippo.io/edwards25519"
)

func scalarOf(parts ...[]byte) *edwards25519.Scalar {
	sum := sha512.Sum512(slices.Concat(parts...))
	s, _ := edwards25519.NewScalar().SetUniformBytes(sum[:])
	return s
}

// torsion returns n times a point of order 8.
func torsion(n int) *edwards25519.Point {
	raw, _ := hex.DecodeString("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")
	point, _ := new(edwards25519.Point).SetBytes(raw)
	sum := edwards25519.NewIdentityPoint()
	for range n % 8 {
		sum.Add(sum, point)
	}
	return sum
}

// An oddKey may have a part of small order, on which verifiers are known to disagree.
type oddKey struct {
	secret *edwards25519.Scalar
	public []byte
}

func newOddKey(seed []byte, n int) oddKey {
	secret := scalarOf(seed)
	point := new(edwards25519.Point).ScalarBaseMult(secret)
	return oddKey{secret, point.Add(point, torsion(n)).Bytes()}
}

func (k oddKey) did() string { return PublicKey{Ed25519, k.public}.DID() }

// sign adds a part of small order to R. The result verifies only if it cancels the key's.
func (k oddKey) sign(payload []byte, nonce *edwards25519.Scalar, n int) []byte {
	point := new(edwards25519.Point).ScalarBaseMult(nonce)
	r := point.Add(point, torsion(n)).Bytes()
	return append(r, edwards25519.NewScalar().MultiplyAdd(scalarOf(r, k.public, payload), k.secret, nonce).Bytes()...)
}

// withTable returns a verifier to which the key is a regular.
func withTable(t testing.TB, key oddKey) *Regulars {
	r := new(Regulars)
	for i := range 1000 {
		payload := fmt.Append(nil, i)
		r.Verify(key.did(), payload, base64.StdEncoding.EncodeToString(key.sign(payload, scalarOf(payload), 0)))
		if known, _ := r.find(key.did()); known != nil && known.table.Load() != nil {
			return r
		}
	}
	t.Fatal("the key never got a table")
	return nil
}

// plusOrder spells a signature's S again, with the group's order added.
func plusOrder(sig []byte) []byte {
	order, _ := new(big.Int).SetString("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed", 16)
	s := slices.Clone(sig[32:])
	slices.Reverse(s)
	slices.Reverse(order.Add(order, new(big.Int).SetBytes(s)).FillBytes(s))
	return slices.Concat(sig[:32], s)
}

func TestARegularsSignaturesGetTheStandardLibrarysVerdicts(t *testing.T) {
	verdicts := map[bool]int{}
	for n := range 16 {
		payload := fmt.Append(nil, "payload ", n)
		key := newOddKey(payload, n)
		r, good := withTable(t, key), key.sign(payload, scalarOf(payload), 0)
		sigs := [][]byte{nil, good[:63], append(slices.Clone(good), 0)}
		for m := range 8 {
			sig := key.sign(payload, scalarOf(payload), m)
			sigs = append(sigs, sig, plusOrder(sig), key.sign(payload, edwards25519.NewScalar(), m))
		}
		for bit := n; bit < 512; bit += 8 {
			flipped := slices.Clone(good)
			flipped[bit/8] ^= 1 << (bit % 8)
			sigs = append(sigs, flipped)
		}
		for _, raw := range sigs {
			sig := base64.StdEncoding.EncodeToString(raw)
			want := Verify(key.did(), payload, sig)
			if verdicts[want]++; r.Verify(key.did(), payload, sig) != want || r.Verify(key.did(), payload[1:], sig) {
				t.Errorf("key %x, signature %x: Verify says %t", key.public, raw, want)
			}
		}
	}
	if verdicts[true] < 8 || verdicts[false] < 8 {
		t.Errorf("the cases gave %v", verdicts)
	}
}

func TestKeysThatShareSlotsAreNeverTakenForEachOther(t *testing.T) {
	r, payload := new(Regulars), []byte("payload")
	var last string
	for i := range slots + slots/4 {
		key := ed25519.NewKeyFromSeed(scalarOf(fmt.Append(nil, i)).Bytes())
		did, sig := DID(key), Sign(key, payload)
		if !r.Verify(did, payload, sig) || r.Verify(did, payload, last) {
			t.Fatalf("key %d got another's verdict", i)
		}
		last = sig
	}
}

func FuzzRegulars(f *testing.F) {
	f.Add([]byte("seed"), []byte("payload"), []byte{}, uint8(0), uint8(0))
	f.Add([]byte("seed"), []byte{}, []byte{0, 0, 1}, uint8(4), uint8(4))
	f.Fuzz(func(t *testing.T, seed, payload, damage []byte, inKey, inR uint8) {
		key := newOddKey(seed, int(inKey))
		raw := key.sign(payload, scalarOf(payload), int(inR))
		for i, b := range damage {
			raw[len(raw)-1-i%len(raw)] ^= b
		}
		sig := base64.StdEncoding.EncodeToString(raw)
		if want := Verify(key.did(), payload, sig); withTable(t, key).Verify(key.did(), payload, sig) != want {
			t.Errorf("Verify says %t", want)
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	payload := make([]byte, 250)
	key := newOddKey(payload, 0)
	did, sig := key.did(), base64.StdEncoding.EncodeToString(key.sign(payload, scalarOf(payload), 0))
	for name, verify := range map[string]func(string, []byte, string) bool{"stranger": Verify, "regular": withTable(b, key).Verify} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if !verify(did, payload, sig) {
					b.Fatal("the signature does not verify")
				}
			}
		})
	}
}
