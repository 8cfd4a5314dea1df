package door

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// knock is one POST on its way through the door. The response, the trace and
// the metrics all derive from it.
type knock struct {
	Outcome
	request request
	signed  wire.Message
	sig     string

	lastSigner   string
	lastSignerOK bool

	retryAfter time.Duration
	reply      []byte // the signed message, as JSON
}

func (d *Door) knock(w http.ResponseWriter, r *http.Request, t target, b body) {
	k := &knock{request: b.request, Outcome: Outcome{Time: d.cfg.Now(), Stage: StageRefused}}
	k.WBADID = d.recognize(r, t)
	refused := b.refusal
	if refused == nil {
		refused = d.answer(r.Context(), k)
	}
	switch refused {
	case nil:
		writeReply(w, k)
	case bodyTooLarge, noRoom:
		refuseUnread(w, r, func() { d.writeRefusal(w, k, refused) })
	default:
		d.writeRefusal(w, k, refused)
	}
	if refused != nil {
		k.Code, k.Cause = refused.code, refused.cause
	}
	k.Elapsed = d.cfg.Now().Sub(k.Time)
	d.observe(r, k.Outcome)
}

// answer takes a request from its checks to a signed reply, or to a refusal.
func (d *Door) answer(ctx context.Context, k *knock) (refused *refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			k.Answer, k.Err, refused = Answer{}, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()), panicked
		}
	}()
	if refused := d.check(ctx, k); refused != nil {
		return refused
	}
	if k.Stage = StageUnsigned; k.Verified {
		k.Stage = StageSigned
	}
	k.Text, k.MessageID, k.ContextID, k.Timestamp = k.signed.Text, k.signed.MessageID, k.signed.ContextID, k.signed.Timestamp
	if k.ContextID == nil && k.request.dialect != dialect03 {
		k.ContextID = new(d.mint())
	}
	k.Conversation = d.conversation(k.Account, k.ContextID)
	if replyTo, _ := k.request.message.metadata.replyTo.Text(); len(replyTo) <= maxMessageID {
		k.ReplyTo = replyTo
	}

	asked := d.cfg.Now()
	answer, err := d.cfg.Responder.Respond(ctx, k.Knock)
	now := d.cfg.Now()
	k.Waited = now.Sub(asked)
	if err == nil {
		err = answer.checkText()
	}
	if err == nil {
		k.Err = answer.dropBadLabels()
		k.reply, err = d.sign(k, answer, now)
	}
	if err != nil {
		k.Err = err
		return responderFailed
	}
	k.Answer = answer
	return nil
}
