package door

import (
	"context"
	"errors"

	"github.com/caddyagententry/caddy-agent-entry/internal/store"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// check holds a request to the protocol's checks, in the protocol's order. The
// first that fails decides. If none does, the knock has been admitted.
func (d *Door) check(ctx context.Context, k *knock) *refusal {
	m, meta := k.request.message, k.request.message.metadata
	if !k.request.knownVersion {
		return unknownVersion
	}
	if k.request.dialect != dialect10Plain && !k.request.method.Is(k.request.dialect.method()) {
		return unknownMethod
	}
	if !m.isObject {
		return badParams
	}
	var ok bool
	if k.signed, k.sig, ok = m.shape(k.request.dialect); !ok {
		return badShape
	}
	if len(k.signed.Text) > wire.MaxText {
		return textTooLarge
	}
	if k.signed.From == "" && k.signed.To == "" && k.sig == "" {
		return d.checkUnsigned(ctx, k)
	}
	if k.signed.From == "" || k.signed.To == "" || k.sig == "" {
		return partialEnvelope
	}
	if k.signed.To != d.did {
		return wrongRecipient
	}
	k.signed.Timestamp, ok = meta.timestamp.Whole()
	if age := k.Time.Unix() - k.signed.Timestamp; !ok || age > wire.MaxClockSkew || age < -wire.MaxClockSkew {
		return staleTimestamp
	}
	return d.checkSigned(ctx, k)
}

func (d *Door) checkUnsigned(ctx context.Context, k *knock) *refusal {
	if d.cfg.Limits.Unsigned == 0 {
		return keyless
	}
	if k.request.message.metadata.rehearsal.IsTrue() {
		return notRehearser
	}
	_, refused := d.admit(ctx, k, store.Admission{})
	return refused
}

// checkSigned verifies the knock under the sender's pin, then admits it if that
// pin still stands.
//
// Few visitors have a pin. So a knock that its root key signed, with no record,
// skips the read and assumes none; if there is one, admission returns it and the
// knock is judged again. A third round means that other knocks from the same
// root keep moving the pin.
func (d *Door) checkSigned(ctx context.Context, k *knock) *refusal {
	from, meta := k.signed.From, k.request.message.metadata
	record := wire.VerifyKeyState(meta.keyState, from, k.signed.Timestamp)
	var pin *wire.KeyState
	if record != nil || !d.signedBy(k, from) {
		if _, err := wire.ParseDID(from); err != nil {
			return badSignature
		}
		if pin, k.Err = d.cfg.Store.Pin(ctx, from); k.Err != nil {
			return storeFailed
		}
	}
	for range 8 {
		signer, newPin, ok := wire.Signer(from, record, pin)
		if !ok {
			return oldKeyState
		}
		if !d.signedBy(k, signer) {
			return badSignature
		}
		if refused := d.identify(k); refused != nil {
			return refused
		}
		verdict, refused := d.admit(ctx, k, store.Admission{From: from, Owner: k.OwnerDID, Rehearsal: k.Rehearsal, Pin: pin, NewPin: newPin})
		if verdict.Result != store.PinMoved {
			k.Verified = refused == nil || refused == blocked || refused == replayed || refused == rateLimited
			return refused
		}
		pin = verdict.Pin
	}
	k.Err = errors.New("the sender's pin kept moving")
	return storeFailed
}

// identify works out for whom a verified signature speaks.
func (d *Door) identify(k *knock) *refusal {
	meta := k.request.message.metadata
	k.PeerDID, k.Rehearsal = k.signed.From, k.signed.From == d.rehearser
	if !meta.binding.IsNull() {
		owner, err := wire.VerifyBinding(meta.binding, k.PeerDID, k.Time.Unix())
		if err != nil {
			return badBinding
		}
		k.OwnerDID = owner
	}
	if k.Rehearsal && d.cfg.Limits.Rehearsal == 0 {
		return rehearsalOff
	}
	if !k.Rehearsal && meta.rehearsal.IsTrue() {
		return notRehearser
	}
	return nil
}

// admit is the replay guard, the lanes and every write, as one atomic step.
func (d *Door) admit(ctx context.Context, k *knock, a store.Admission) (store.Verdict, *refusal) {
	a.Now, a.Limits, a.MessageID = k.Time, d.cfg.Limits, k.signed.MessageID
	verdict, err := d.cfg.Store.Admit(ctx, a)
	if err != nil {
		k.Err = err
		return store.Verdict{}, storeFailed
	}
	k.Account, k.FirstContact, k.retryAfter = a.Account(), verdict.FirstContact, verdict.RetryAfter
	switch verdict.Result {
	case store.Admitted:
		return verdict, nil
	case store.OtherOwner:
		return verdict, badBinding
	case store.Blocked:
		return verdict, blocked
	case store.Replayed:
		return verdict, replayed
	case store.LaneFull:
		return verdict, rateLimited
	default:
		return verdict, storeFailed
	}
}

// signedBy reports whether did signed the knock. It remembers its last answer,
// since the same key is usually asked about twice.
func (d *Door) signedBy(k *knock, did string) bool {
	if did != k.lastSigner {
		k.lastSigner, k.lastSignerOK = did, d.regulars.Verify(did, k.signed.Payload(), k.sig)
	}
	return k.lastSignerOK
}
