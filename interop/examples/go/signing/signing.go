// Package signing makes and checks Agent Entry signatures. It is an example to copy.
package signing

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json" // encoding/json escapes U+2028, which would change the signed bytes
	"github.com/mr-tron/base58"
)

// Extension is the URI of the card's extension whose params hold the door's DID.
const Extension = "https://muretai.net/rel/agent-entry"

const ed25519Prefix = "\xed\x01"

// Message is the part of a message, outside its metadata, that is signed.
type Message struct{ ContextID, ID, Text string }

// Visitor talks to one door. Key is the account, so a real agent stores it.
// With no Key, messages go unsigned.
type Visitor struct {
	Key  ed25519.PrivateKey
	Door string
}

// KeyOf returns the public key in a DID.
func KeyOf(did string) (ed25519.PublicKey, error) {
	raw, err := base58.Decode(strings.TrimPrefix(did, "did:key:z"))
	key, ok := bytes.CutPrefix(raw, []byte(ed25519Prefix))
	if err != nil || !ok || len(key) != ed25519.PublicKeySize {
		return nil, fmt.Errorf("%q is not an Ed25519 did:key", did)
	}
	return key, nil
}

// Sign returns the message's metadata.
func (v Visitor) Sign(m Message) (map[string]any, error) {
	if v.Key == nil {
		return nil, nil
	}
	now := time.Now().Unix()
	signed, err := payload(m, v.did(), v.Door, now)
	if err != nil {
		return nil, err
	}
	sig := base64.StdEncoding.EncodeToString(ed25519.Sign(v.Key, signed))
	return map[string]any{"from": v.did(), "to": v.Door, "timestamp": now, "sig": sig}, nil
}

// Verify checks that the door signed a reply for this visitor.
func (v Visitor) Verify(reply Message, metadata map[string]any) error {
	key, err := KeyOf(v.Door)
	if err != nil {
		return err
	}
	timestamp, _ := metadata["timestamp"].(float64)
	signed, err := payload(reply, v.Door, v.did(), int64(timestamp))
	if err != nil {
		return err
	}
	sig, err := base64.StdEncoding.DecodeString(fmt.Sprint(metadata["sig"]))
	if err != nil || !ed25519.Verify(key, signed, sig) {
		return errors.New("the door did not sign this reply")
	}
	return nil
}

func (v Visitor) did() string {
	if v.Key == nil {
		return ""
	}
	return "did:key:z" + base58.Encode(append([]byte(ed25519Prefix), v.Key.Public().(ed25519.PublicKey)...))
}

func payload(m Message, from, to string, timestamp int64) ([]byte, error) {
	fields := map[string]any{"contextId": nil, "from": from, "messageId": m.ID, "text": m.Text, "timestamp": timestamp, "to": to}
	if m.ContextID != "" {
		fields["contextId"] = m.ContextID
	}
	return json.Marshal(fields, json.Deterministic(true))
}
