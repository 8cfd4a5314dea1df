package wire

import (
	"crypto/ed25519"
	"errors"
	"strings"

	"github.com/mr-tron/base58"
)

const (
	didPrefix = "did:key:z"
	// maxDIDLength is checked first because base58 takes quadratic time.
	maxDIDLength = 512
)

// A Curve is the multicodec prefix of a key type.
type Curve string

// The key types that a did:key may hold. P-256 keys own devices and never sign
// a message.
const (
	Ed25519 Curve = "\xed\x01"
	P256    Curve = "\x80\x24"
)

// PublicKey is a decoded did:key. Decoding does not show that the key is usable.
type PublicKey struct {
	Curve Curve
	Bytes []byte
}

// DID spells the key as a did:key.
func (k PublicKey) DID() string {
	return didPrefix + base58.Encode(append([]byte(k.Curve), k.Bytes...))
}

// DID is the did:key of a signing key.
func DID(key ed25519.PrivateKey) string {
	return PublicKey{Ed25519, key.Public().(ed25519.PublicKey)}.DID()
}

// ParseDID decodes a did:key. A key has one spelling, so DIDs compare as strings.
func ParseDID(did string) (PublicKey, error) {
	encoded, ok := strings.CutPrefix(did, didPrefix)
	if !ok || len(did) > maxDIDLength {
		return PublicKey{}, errors.New("not a did:key: it starts with did:key:z and has at most 512 characters")
	}
	raw, err := base58.Decode(encoded)
	if err != nil {
		return PublicKey{}, errors.New("not a did:key: the part after did:key:z is not base58")
	}
	if len(raw) > 2 {
		key := PublicKey{Curve(raw[:2]), raw[2:]}
		if key.Curve == Ed25519 && len(key.Bytes) == ed25519.PublicKeySize || key.Curve == P256 && len(key.Bytes) == 33 {
			return key, nil
		}
	}
	return PublicKey{}, errors.New("the did:key holds neither an Ed25519 nor a P-256 key")
}
