package faults

import (
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// A delegate is a visitor whose first knock makes both an account and a pin.
// Once the pin is stored, only op signs for root.
type delegate struct {
	root, op ed25519.PrivateKey
	first    visitor.Knock
}

// keyStateMembers is in canonical form, so that it can be signed as it stands.
const keyStateMembers = `"encNextHash":null,"encPub":null,"epoch":1,"guardiansHash":null,"notAfter":%d,"notBefore":0,"opDid":%q,` +
	`"opNextHash":null,"revokedOps":[],"rootDid":%q,"rootKey":%q,"rootNextHash":null,"ts":0,"typ":%q`

func newDelegate(door *visitor.Door) delegate {
	d := delegate{root: keyfile.New(), op: keyfile.New()}
	members := fmt.Sprintf(keyStateMembers, time.Now().Add(time.Hour).Unix(), wire.DID(d.op), wire.DID(d.root),
		hex.EncodeToString(d.root.Public().(ed25519.PublicKey)), wire.KeyStateType)
	d.first = d.knock(door)
	d.first.KeyState = fmt.Appendf(nil, `{%s,"sig":%q}`, members, wire.Sign(d.root, []byte("{"+members+"}")))
	return d
}

// knock carries no record, so a door that has lost the pin refuses it.
func (d delegate) knock(door *visitor.Door) visitor.Knock {
	return caddytest.From(d.root, door, "hello").SignedBy(d.op)
}
