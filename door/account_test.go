package door_test

import (
	"crypto/ed25519"
	"strings"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
	"github.com/caddyagententry/caddy-agent-entry/ratelane"
)

var phone, laptop, op1, op2 = keyOf("phone"), keyOf("laptop"), keyOf("op1"), keyOf("op2")

func TestDevicesOfOneOwnerShareAnAccountAndALane(t *testing.T) {
	f := newFixture(t, withLanes(ratelane.Limits{Account: 2, Total: 9}))
	r := f.post(f.bound(f.knock(phone), phone, alice).String())
	f.wantReply(r)
	equal(t, "the reply's to", *r.Result.Metadata.To, wire.DID(phone))
	k := f.answered(f.bound(f.knock(laptop), laptop, alice))
	equal(t, "peer, owner and account", [3]string{k.PeerDID, k.OwnerDID, k.Account}, [3]string{wire.DID(laptop), wire.DID(alice), wire.DID(alice)})
	equal(t, "first contacts", [2]bool{f.heard[0].FirstContact, k.FirstContact}, [2]bool{true, false})
	f.refused(f.bound(f.knock(phone), phone, alice), -32004)
	f.refused(f.knock(alice), -32004)
	k = f.answered(f.knock(phone))
	equal(t, "owner and account with no binding", [2]string{k.OwnerDID, k.Account}, [2]string{"", wire.DID(phone)})
}

func TestADevicesFirstOwnerIsItsOwnerForGood(t *testing.T) {
	f := newFixture(t)
	f.answered(f.knock(phone))
	equal(t, "first contact of an owner with a known device", f.answered(f.bound(f.knock(phone), phone, alice)).FirstContact, false)
	f.clock.Advance(1000 * time.Hour)
	f.answered(f.knock(phone))
	f.refused(f.bound(f.knock(phone), phone, bob), -32001)
	f.answered(f.bound(f.knock(phone), phone, alice))
}

func TestABadBindingNeverFallsBackToUnbound(t *testing.T) {
	f := newFixture(t)
	f.refused(f.bound(f.knock(phone), laptop, alice), -32001)
	request := f.bound(f.knock(phone), phone, alice)
	f.refused(request.set(meta+"binding.rootDid", wire.DID(bob)), -32001)
	f.refused(request.set(meta+"binding.deviceSig", absent{}), -32001)
	f.clock.Advance(61 * time.Second)
	f.refused(request, -32001)
}

func TestStrippingABindingDoesNotFreeTheID(t *testing.T) {
	f := newFixture(t)
	request := f.knock(phone, withID("m1"))
	f.answered(f.bound(request, phone, alice))
	f.refused(request, -32002)
	f.answered(f.bound(f.knock(laptop, withID("m1")), laptop, alice))
}

// delegated is a knock from alice that signer signs.
func (f *fixture) delegated(signer ed25519.PrivateKey, record object) object {
	return signed(f.message(alice), signer).set(meta+"keystate", record)
}

func TestAnOperatingKeySpeaksForItsRootAndThenTheRootAloneIsRefused(t *testing.T) {
	f := newFixture(t)
	record := f.keyState(alice, 1, op1)
	f.refused(f.delegated(op1, nil), -32001)
	f.refused(f.delegated(alice, record), -32001)
	r := f.post(f.delegated(op1, record).String())
	f.wantReply(r)
	equal(t, "to and account", [2]string{*r.Result.Metadata.To, f.heard[0].Account}, [2]string{wire.DID(alice), wire.DID(alice)})
	f.refused(f.knock(alice), -32001)
	f.clock.Advance(2 * time.Hour) // past the record's notAfter
	f.refused(f.knock(alice), -32001)
	f.answered(f.delegated(op1, nil))
	f.answered(f.delegated(op1, record))
}

func TestAPinMovesOnlyForwardAndNeverToARevokedKey(t *testing.T) {
	f := newFixture(t)
	first := f.keyState(alice, 1, op1)
	f.answered(f.delegated(op1, first))
	f.refused(f.delegated(op2, f.keyState(alice, 1, op2)), -32001)
	f.answered(f.delegated(op2, f.keyState(alice, 2, op2, wire.DID(op1))))
	f.refused(f.delegated(op1, first), -32001)
	f.refused(f.delegated(op2, first), -32001)
	f.refused(f.delegated(op1, nil), -32001)
	revived := f.keyState(alice, 3, op1)
	f.refused(f.delegated(op1, revived), -32001)
	f.answered(f.delegated(op2, revived))
	f.answered(f.delegated(op2, f.keyState(alice, 2, op2))) // epoch 3 was not pinned
}

func TestAnInvalidRecordCountsAsAbsent(t *testing.T) {
	f := newFixture(t)
	expired := f.keyState(alice, 1, op1)
	f.clock.Advance(3601 * time.Second)
	for _, record := range []object{expired, f.keyState(bob, 1, op1), f.keyState(alice, 1, op2).set("opDid", wire.DID(op1))} {
		f.refused(f.delegated(op1, record), -32001)
		f.answered(f.delegated(alice, record))
	}
}

func TestAConversationBelongsToOneAccountAndContext(t *testing.T) {
	f := newFixture(t, withLanes(ratelane.Limits{Account: 99, Total: 99, Unsigned: 99}))
	first := f.answered(f.knock(alice, inContext("c1"))).Conversation
	equal(t, "the same context", f.answered(f.knock(alice, inContext("c1"))).Conversation, first)
	equal(t, "the owner's device", f.answered(f.bound(f.knock(phone, inContext("c1")), phone, alice)).Conversation, first)
	restarted, other := newFixture(t), newFixture(t, func(c *door.Config) { c.Key = carol })
	equal(t, "after a restart", restarted.answered(f.knock(alice, inContext("c1"))).Conversation, first)
	seen := map[string]bool{"": true, first: true}
	for i, k := range []door.Knock{
		other.answered(other.knock(alice, inContext("c1"))),
		f.answered(f.knock(alice, inContext("c2"))), f.answered(f.knock(bob, inContext("c1"))), f.answered(f.knock(bob, inContext(first))),
		f.answered(f.knock(alice)), f.answered(f.knock(alice)),
		f.answered(f.unsigned().set(msg+"contextId", "c1")), f.answered(f.unsigned().set(msg+"contextId", "c1")),
	} {
		if seen[k.Conversation] || strings.Contains(k.Conversation, "did:") {
			t.Errorf("knock %d is in the conversation %q", i, k.Conversation)
		}
		seen[k.Conversation] = true
	}
}
