package conformance

import (
	"context"
	"errors"

	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// checkFirstContact gets AE-20 and the order of rows 10 and 11 from one answered
// knock, by sending a forgery of it before and after.
func (c *checker) checkFirstContact(ctx context.Context) {
	const what = "a valid knock from a new key"
	d := c.draft(c.caller)
	c.climb(ctx, newRung(10, "another key's signature"), d.body(forged))
	res, ok := c.knock(ctx, aeFirstContact, what, d.body())
	if ok && res.code() == wire.CodeReplay {
		d = c.draft(keyfile.New())
		if res, ok = c.knock(ctx, aeFirstContact, what, d.body()); ok && res.code() != wire.CodeReplay {
			c.fail(aeLadder, "row 11: a forged knock used up the messageId of its real sender")
		}
	}
	if ok {
		c.checkReply(d, res)
	}
	switch {
	case res.rateLimited():
		c.skip(aeLadder, "row 11 was "+rateLimited(res))
	case !res.isReply():
		c.skip(aeLadder, "row 11 needs an answered knock (AE-20)")
	default:
		c.spent = append(c.spent, spent{draft: d})
		c.climb(ctx, newRung(11, "a knock sent twice"), d.body())
		c.climb(ctx, newRung(10, "a used messageId and another key's signature"), d.body(forged))
	}
}

func (c *checker) checkReply(d draft, res response) {
	reply, err := visitor.ReadReply(res.Response, c.did, visitor.Knock{Message: d.Message}, c.Now())
	refusal, refused := errors.AsType[*visitor.Refusal](err)
	switch {
	case res.oversized:
		c.fail(aeFirstContact, "the reply is larger than the 256 KiB that visitors read")
	case refused:
		c.failf(aeFirstContact, "the knock was refused with %d %s", refusal.Code, quote(refusal.Message))
	case err != nil:
		c.fail(aeFirstContact, err.Error())
	case text(res.Body, "result", "metadata", "replyTo") != d.MessageID:
		c.fail(aeFirstContact, "the reply has no replyTo")
	case reply.MessageID == "" || reply.MessageID == d.MessageID:
		c.fail(aeFirstContact, "the reply has no messageId of its own")
	default:
		c.pass(aeFirstContact, "")
	}
	if res.isReply() && !equal(member(res.Body, "id"), wire.Value("1")) {
		c.fail(aeID, "the reply does not echo the id 1")
	}
}
