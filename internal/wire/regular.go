package wire

import (
	"bytes"
	"crypto/ed25519"
	"crypto/fips140"
	"crypto/sha512"
	"hash/maphash"
	"sync"
	"sync/atomic"

	"filippo.io/edwards25519"
)

// Regulars verifies signatures as Verify does, in half the time for a key that
// keeps coming back. Most of a verification is doubling the key's point, and for
// such a key that is done once. It holds at most 21 MB, is safe for concurrent use,
// and its zero value is ready.
type Regulars struct {
	slots [slots]atomic.Pointer[regular]
}

const (
	slots = 2048
	// ways is how many slots a key may take, so that few keys push each other out.
	ways = 8
	// regularAfter is how many good signatures earn a table, which costs about one
	// more verification to make.
	regularAfter = 4
)

type regular struct {
	did   string
	key   ed25519.PublicKey
	seen  atomic.Int64
	table atomic.Pointer[comb] // of the key's negation
}

var slotSeed = maphash.MakeSeed()

// Verify reports whether sig is the Ed25519 signature of did over payload.
func (r *Regulars) Verify(did string, payload []byte, sig string) bool {
	known, vacancy := r.find(did)
	if known != nil {
		if table := known.table.Load(); table != nil {
			raw, ok := decodeSignature(sig)
			return ok && table.verify(known.key, payload, raw)
		}
	}
	// Only a key that has passed every check here is remembered.
	if !Verify(did, payload, sig) {
		return false
	}
	if known == nil {
		key, _ := ParseDID(did)
		vacancy.Store(&regular{did: did, key: key.Bytes})
	} else if known.seen.Add(1) == regularAfter-1 && !fips140.Enabled() {
		if point, err := new(edwards25519.Point).SetBytes(known.key); err == nil {
			known.table.Store(newComb(point.Negate(point)))
		}
	}
	return true
}

// find returns a key's entry, or else the slot to give it: an empty one if there
// is one, and otherwise one that its hash picks.
func (r *Regulars) find(did string) (*regular, *atomic.Pointer[regular]) {
	hash := maphash.String(slotSeed, did)
	vacancy := &r.slots[(hash+hash>>32%ways)%slots]
	for way := range uint64(ways) {
		slot := &r.slots[(hash+way)%slots]
		if entry := slot.Load(); entry == nil {
			return nil, slot
		} else if entry.did == did {
			return entry, nil
		}
	}
	return nil, vacancy
}

// A scalar's bits are read as a matrix with a row for each tooth of a comb.
const teeth, columns = 6, 43

// A comb holds, for a point P, every sum of the points 2^(43·tooth)·P (Lim and Lee).
type comb [1 << teeth]edwards25519.Point

func newComb(p *edwards25519.Point) *comb {
	c := new(comb)
	c[0].Set(edwards25519.NewIdentityPoint())
	for tooth := range teeth {
		for i := range 1 << tooth {
			c[1<<tooth+i].Add(&c[i], p)
		}
		for range columns {
			p.Double(p)
		}
	}
	return c
}

var baseComb = sync.OnceValue(func() *comb { return newComb(edwards25519.NewGeneratorPoint()) })

// at returns the sum that one column of a little-endian scalar selects.
func (c *comb) at(scalar []byte, column int) *edwards25519.Point {
	var index byte
	for tooth := range teeth {
		if bit := tooth*columns + column; bit < 8*len(scalar) {
			index |= scalar[bit/8] >> (bit % 8) & 1 << tooth
		}
	}
	return &c[index]
}

// verify is VerifyRaw for a key that is known to be sound: RFC 8032's cofactorless
// check that R is the encoding of [S]B − [k]A. Nothing in it is secret, so it need
// not take constant time.
func (c *comb) verify(key ed25519.PublicKey, payload, sig []byte) bool {
	if len(sig) != ed25519.SignatureSize || weakPoint([32]byte(sig)) {
		return false
	}
	r, s := sig[:32], sig[32:]
	if _, err := edwards25519.NewScalar().SetCanonicalBytes(s); err != nil {
		return false
	}
	hash := sha512.New()
	hash.Write(r)
	hash.Write(key)
	hash.Write(payload)
	challenge, err := edwards25519.NewScalar().SetUniformBytes(hash.Sum(make([]byte, 0, sha512.Size)))
	if err != nil {
		return false
	}
	k, base, sum := challenge.Bytes(), baseComb(), edwards25519.NewIdentityPoint()
	for column := columns - 1; column >= 0; column-- {
		sum.Double(sum).Add(sum, base.at(s, column)).Add(sum, c.at(k, column))
	}
	return bytes.Equal(sum.Bytes(), r)
}
