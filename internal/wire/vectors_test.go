package wire_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/testenv"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// section decodes the member of the published vectors at path, and fails if it is empty.
func section[T any](t *testing.T, path ...string) (value T) {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "vectors/agent-entry.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range path {
		var members map[string]json.RawMessage
		if err := json.Unmarshal(data, &members); err != nil {
			t.Fatal(err)
		}
		data = members[name]
	}
	if err := json.Unmarshal(data, &value); err != nil || fmt.Sprint(value) == "[]" {
		t.Fatalf("the section %v is missing or empty: %v", path, err)
	}
	return value
}

func unhex(t *testing.T, text string) []byte {
	t.Helper()
	raw, err := hex.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestCanonicalMatchesTheVectors(t *testing.T) {
	for _, c := range section[[]struct {
		Name, Canonical string
		Payload         json.RawMessage
	}](t, "canonical") {
		if got, err := wire.Canonical(c.Payload); err != nil || string(got) != c.Canonical {
			t.Errorf("%s: got %q, %v; want %q", c.Name, got, err, c.Canonical)
		}
	}
}

func TestDIDsMatchTheVectors(t *testing.T) {
	for _, c := range section[[]struct{ Curve, PublicHex, DID string }](t, "did") {
		want := wire.PublicKey{Curve: map[string]wire.Curve{"ed25519": wire.Ed25519, "p256": wire.P256}[c.Curve], Bytes: unhex(t, c.PublicHex)}
		if got := want.DID(); got != c.DID {
			t.Errorf("%s is spelt %s, want %s", c.PublicHex, got, c.DID)
		}
		if got, err := wire.ParseDID(c.DID); err != nil || got.Curve != want.Curve || !bytes.Equal(got.Bytes, want.Bytes) {
			t.Errorf("%s decodes to %x, %v", c.DID, got, err)
		}
	}
}

func TestMessagePayloadsMatchTheVectors(t *testing.T) {
	for _, c := range section[[]struct {
		wire.Message
		Name, SigningPayload string
	}](t, "envelope") {
		if got := string(c.Payload()); got != c.SigningPayload {
			t.Errorf("%s: got %s, want %s", c.Name, got, c.SigningPayload)
		}
	}
}

func TestBindingsMatchTheVectors(t *testing.T) {
	now := section[int64](t, "bindingV2", "checkNow")
	for _, c := range section[[]struct {
		Name, RootDID, DeviceDID, OwnerSeed, DeviceSeed, BindingPayload string
		Binding                                                         json.RawMessage
	}](t, "bindingV2", "cases") {
		members, _ := wire.Value(c.Binding).Members()
		payload, err := wire.BindingPayload(members)
		if err != nil || string(payload) != c.BindingPayload {
			t.Errorf("%s: the payload is %s, %v", c.Name, payload, err)
		}
		for name, seed := range map[string]string{"sig": c.OwnerSeed, "deviceSig": c.DeviceSeed} {
			if !members[name].Is(wire.Sign(ed25519.NewKeyFromSeed(unhex(t, seed)), payload)) {
				t.Errorf("%s: %s is not reproduced", c.Name, name)
			}
		}
		if owner, err := wire.VerifyBinding(wire.Value(c.Binding), c.DeviceDID, now); err != nil || owner != c.RootDID {
			t.Errorf("%s: the owner is %q, %v", c.Name, owner, err)
		}
	}
}

func TestEachRejectedBindingFailsForItsOwnReason(t *testing.T) {
	now := section[int64](t, "bindingV2", "checkNow")
	reasons := map[string]string{"float-ts": "not integers", "missing-deviceSig": "does not verify", "wrong-typ": "not a device binding"}
	for _, c := range section[[]struct {
		Name  string
		Input json.RawMessage
	}](t, "bindingV2", "reject") {
		members, _ := wire.Value(c.Input).Members()
		device, _ := members["deviceDid"].Text()
		owner, err := wire.VerifyBinding(wire.Value(c.Input), device, now)
		if reason, known := reasons[c.Name]; !known || owner != "" || err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %q, %v; want the reason %q", c.Name, owner, err, reason)
		}
	}
}

func TestCardEnvelopesMatchTheVectors(t *testing.T) {
	for _, c := range section[[]struct {
		Name, EnvelopePayload, Sig string
		Card                       json.RawMessage
		TS                         int64
	}](t, "cardpub") {
		card, err := wire.Canonical(c.Card)
		if got := string(wire.CardPayload(card, c.TS)); err != nil || got != c.EnvelopePayload {
			t.Errorf("%s: the payload is %s, %v", c.Name, got, err)
		}
		const frame = `{"v":1,"typ":"agentcard","card":%s,"ts":%d,"sig":%q}`
		if got, ts, err := wire.OpenCard(fmt.Appendf(nil, frame, c.Card, c.TS, c.Sig)); err != nil || ts != c.TS || !bytes.Equal(got, card) {
			t.Errorf("%s: opened as %s, %d, %v", c.Name, got, ts, err)
		}
		if _, _, err := wire.OpenCard(fmt.Appendf(nil, frame, c.Card, c.TS+1, c.Sig)); err == nil {
			t.Errorf("%s: opened with another ts", c.Name)
		}
	}
}

// Where a case spoils a genuine message, undoing that one fault must make it verify.
func TestEachRejectedMessageFailsForItsOwnReason(t *testing.T) {
	type signed struct {
		wire.Message
		Sig string
	}
	cases := section[[]struct {
		Name, RecipientDID string
		Input              signed
	}](t, "reject", "message")
	verifies := func(m signed) bool { return wire.Verify(m.From, m.Payload(), m.Sig) }
	inputs := map[string]signed{}
	for _, c := range cases {
		inputs[c.Name] = c.Input
	}
	genuine := inputs["missing-sig"]
	genuine.Sig = inputs["tampered-text"].Sig
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			mended := c.Input
			switch c.Name {
			case "wrong-recipient":
				if !verifies(c.Input) || c.RecipientDID == "" || c.Input.To == c.RecipientDID {
					t.Error("want a genuine message to someone else")
				}
				return
			case "from-not-signer":
				if _, err := wire.ParseDID(c.Input.From); err != nil || c.Input.Sig == "" {
					t.Fatalf("want a well-formed from and a sig: %v", err)
				}
				mended.From, mended.Sig = genuine.From, genuine.Sig
			case "bad-signature", "missing-sig":
				mended.Sig = genuine.Sig
			case "tampered-text":
				mended.Text = genuine.Text
			case "tampered-timestamp":
				mended.Timestamp = genuine.Timestamp
			default:
				t.Fatal("this test does not know the case's reason")
			}
			if verifies(c.Input) || !verifies(mended) {
				t.Errorf("verifies as sent: %t; once mended: %t", verifies(c.Input), verifies(mended))
			}
		})
	}
}
