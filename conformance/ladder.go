package conformance

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// A rung is a request that a door must refuse at one row of the ladder.
type rung struct {
	row   int
	what  string
	flaws []flaw
	also  requirement // what the refusal decides beside AE-18
}

// refusals gives each row's HTTP status if positive, or else its JSON-RPC code.
var refusals = map[int]int{
	1: http.StatusRequestEntityTooLarge, 2: http.StatusBadRequest, 3: wire.CodeMethodNotFound,
	4: wire.CodeInvalidParams, 5: wire.CodeInvalidRequest, 6: wire.CodeTextTooLarge, 7: wire.CodeSignature,
	8: wire.CodeRecipient, 9: wire.CodeReplay, 10: wire.CodeSignature, 11: wire.CodeReplay,
}

func newRung(row int, what string, flaws ...flaw) rung {
	return rung{row: row, what: what, flaws: flaws}
}

func (r rung) deciding(also requirement) rung {
	r.also = also
	return r
}

func (r rung) String() string { return fmt.Sprintf("row %d, %s", r.row, r.what) }

// ladder has, for each row, requests that break it alone, and one that also breaks
// the next row, to show which is checked first. Row 11 needs an answered knock, so
// it is with checkFirstContact.
var ladder = []rung{
	newRung(1, "a body one byte over 1 MiB", bodyOf(wire.MaxBody+1)).deciding(aeSizes),
	newRung(1, "a body that is too large and cut off", bodyOf(wire.MaxBody+1), cutOff),
	newRung(2, "JSON that is cut off", cutOff),
	newRung(3, "an unknown method", with("method", `"MARKER"`)),
	newRung(3, "a null method", with("method", "null")),
	newRung(3, "an unknown method and no params", with("method", `"MARKER"`), without("params")),
	newRung(4, "params as an array", with("params", `["MARKER"]`)),
	newRung(4, "the message as an array", with("message", `["MARKER"]`)),
	newRung(4, "no message", without("message")),
	newRung(5, "another kind", with("kind", `"MARKER"`)),
	newRung(5, "a number as text", with("text", "7")),
	newRung(5, "a number as messageId", with("messageId", "7")),
	newRung(5, "a number as contextId", with("contextId", "7")),
	newRung(5, "metadata as an array", with("metadata", `["MARKER"]`)),
	newRung(5, "a number as sig", with("sig", "7")),
	newRung(5, "a lone surrogate in the text", with("text", `"MARKER\ud800"`)),
	newRung(5, "another kind and too much text", with("kind", `"MARKER"`), textOf(wire.MaxText+1)),
	newRung(6, "text one byte over 64 KiB", textOf(wire.MaxText+1)).deciding(aeSizes),
	newRung(6, "too much text and no sig", textOf(wire.MaxText+1), without("sig")),
	newRung(7, "no sig", without("sig")).deciding(aePartial),
	newRung(7, "a null from", with("from", "null")).deciding(aePartial),
	newRung(7, "no sig and another recipient", without("sig"), misaddressed),
	newRung(8, "another recipient", misaddressed),
	newRung(8, "another recipient, in a body of exactly 1 MiB", misaddressed, bodyOf(wire.MaxBody)).deciding(aeSizes),
	newRung(8, "another recipient, with text of exactly 64 KiB", misaddressed, textOf(wire.MaxText)).deciding(aeSizes),
	newRung(8, "another recipient and an old timestamp", misaddressed, dated(-1)),
	newRung(9, "an old timestamp", dated(-1)),
	newRung(9, "a future timestamp", dated(+1)),
	newRung(9, "the timestamp as a string", timestampAs(`"%d"`)),
	newRung(9, "a timestamp with a fraction", timestampAs("%d.5")),
	newRung(9, "an old timestamp and another key's signature", dated(-1), forged),
	newRung(10, "text changed after signing", tampered),
	newRung(10, "a from that is no DID", with("from", `"did:key:z0MARKER"`)),
	newRung(10, "a sig that is not base64", with("sig", `"*MARKER*"`)),
}

func (c *checker) checkLadder(ctx context.Context) {
	for _, r := range ladder {
		c.climb(ctx, r, c.spoilt(r.flaws...))
	}
	// At a bare origin, JSON that is not JSON-RPC may be the site's to act on.
	if c.at.Mount != "" {
		c.climb(ctx, newRung(2, "a JSON array"), c.spoilt(with("body", `["MARKER"]`)))
	}
	// Parsers differ on how deep they go, so any verdict on this one will do.
	deep := with("params", strings.Repeat("[", 20000)+strings.Repeat("]", 20000))
	c.post(ctx, aeAlwaysAnswers, "deeply nested JSON", c.spoilt(deep))
}

// climb sends a request that must be refused, and judges the refusal.
func (c *checker) climb(ctx context.Context, r rung, body []byte) {
	res, ok := c.post(ctx, aeLadder, r.String(), body)
	if !ok {
		if r.also != 0 {
			c.skip(r.also, r.String()+" was not decided (AE-18)")
		}
		return
	}
	want := refusals[r.row]
	if want < 0 {
		c.checkStatus(r.String(), res)
	}
	if want != res.Status && want != res.code() {
		c.failf(aeLadder, "%s: got %s, want %s", r, res.verdict(), spell(want))
	}
	c.pass(aeLadder, "")

	switch r.also {
	case aeSizes:
		tooLarge := res.Status == http.StatusRequestEntityTooLarge || res.code() == wire.CodeTextTooLarge
		if overLimit := r.row == 1 || r.row == 6; overLimit != tooLarge {
			c.failf(aeSizes, "%s: got %s", r.what, res.verdict())
		}
		c.pass(aeSizes, "")
	case aePartial:
		if res.accepts() != nil {
			c.failf(aePartial, "a knock with %s was sent accepts", r.what)
		}
		c.pass(aePartial, "")
	}
}

func spell(refusal int) string {
	if refusal > 0 {
		return fmt.Sprintf("HTTP %d", refusal)
	}
	return fmt.Sprint(refusal)
}

// checkIDs uses requests with two flaws, so that none is answered by a door that
// misses one.
func (c *checker) checkIDs(ctx context.Context) {
	for _, id := range []struct{ sent, want string }{
		{`"é-1"`, `"é-1"`}, {"-42", "-42"}, {"9007199254740991", "9007199254740991"}, {"null", "null"},
		{`{"a":1}`, "null"}, {"[1]", "null"}, {"true", "null"}, {`"\ud800"`, "null"}, {"9007199254740994", "null"},
	} {
		what := "the id " + id.sent
		res, ok := c.post(ctx, aeID, what, c.spoilt(with("id", id.sent), misaddressed, forged))
		if !ok {
			continue
		}
		if got := member(res.Body, "id"); got == nil {
			c.failf(aeID, "%s got %s with no id", what, res.verdict())
		} else if !equal(got, wire.Value(id.want)) {
			c.failf(aeID, "%s came back as %s, want %s", what, quote(got), id.want)
		}
		c.pass(aeID, "")
	}
}
