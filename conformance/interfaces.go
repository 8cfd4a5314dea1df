package conformance

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/caddyagententry/caddy-agent-entry/internal/address"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// maxInterfaces, for each dialect, bounds the knocks that a card can ask for.
const maxInterfaces = 2

// An endpoint is where an advertised interface takes knocks.
type endpoint struct {
	dialect
	url string
}

// A spent knock was answered at an endpoint. The zero endpoint is the door's 0.3 one.
type spent struct {
	draft
	at endpoint
}

// findInterfaces keeps to the dialled origin: a card never sends knocks elsewhere.
func (c *checker) findInterfaces() {
	entries, _ := member(c.card, "supportedInterfaces").Elements()
	for _, d := range dialects {
		var found []endpoint
		var advertised bool
		for _, entry := range entries {
			if text(entry, "protocolBinding") != d.binding || text(entry, "protocolVersion") != "1.0" {
				continue
			}
			advertised = true
			at, err := address.Parse(text(entry, "url"))
			e := endpoint{d, text(entry, "url")}
			if d.plain {
				e.url = at.String() + address.SendPath
			}
			switch {
			case err != nil:
				c.fail(d.requirement, "an interface's url is not a plain http or https URL")
			case at.Origin() != c.at.Origin():
				c.skip(d.requirement, "an interface is on another origin than the one dialled")
			case slices.Contains(found, e):
			case len(found) == maxInterfaces:
				c.skip(d.requirement, fmt.Sprintf("only the first %d interfaces are tried", maxInterfaces))
			default:
				found = append(found, e)
			}
		}
		if !advertised {
			c.skip(d.requirement, "the card does not advertise it")
		}
		c.endpoints = append(c.endpoints, found...)
	}
	if len(c.endpoints) == 0 {
		c.skip(a2aReplay, "the card advertises no A2A 1.0 interface on the dialled origin")
	}
}

// checkInterfaces runs after checkKeyless and checkFirstContact, and uses what they learnt.
func (c *checker) checkInterfaces(ctx context.Context) {
	for _, e := range c.endpoints {
		// The flaws keep it from the site, should the door ignore the version.
		c.probe(ctx, e, "an unknown A2A-Version", "99.0", e.spell(c.draft(c.key), misaddressed, forged), answer.refusesVersion)
		if !c.unsignedLane {
			c.probe(ctx, e, "a knock with no envelope", "1.0", e.spell(c.draft(c.key), keyless),
				func(a answer) error { return a.refusesKeyless(c.terms) })
		}
		d := c.draft(c.caller)
		c.probe(ctx, e, "a valid knock from a new key", "1.0", e.spell(d), func(a answer) error {
			if a.answered() {
				c.spent = append(c.spent, spent{d, e})
			}
			return a.replies(d, c.did, c.Now())
		})
	}
	for _, knock := range c.spent {
		c.checkReplays(ctx, knock)
	}
}

func (c *checker) probe(ctx context.Context, e endpoint, what, version string, body []byte, judge func(answer) error) {
	if a, ok := c.ask(ctx, e.requirement, e, what, version, body); ok {
		if err := judge(a); err != nil {
			c.failf(e.requirement, "%s: %v", what, err)
		}
		c.pass(e.requirement, "")
	}
}

// ask posts once, and reports whether the answer can decide r. If not, it notes why.
func (c *checker) ask(ctx context.Context, r requirement, e endpoint, what, version string, body []byte) (answer, bool) {
	a := answer{dialect: e.dialect}
	req, err := newRequest(ctx, http.MethodPost, e.url, body)
	if err == nil {
		if version != "" {
			req.Header.Set("A2A-Version", version)
		}
		a.response, err = send(c.Client, req)
	}
	switch {
	case err != nil:
		c.failf(r, "%s got no response: %s", what, cause(err))
		return a, false
	case a.answered():
		c.answered++
	case a.rateLimited():
		c.skip(r, rateLimited(a.response))
		return a, false
	}
	return a, true
}

// checkReplays sends an answered knock again, in each other dialect that is known to answer.
func (c *checker) checkReplays(ctx context.Context, knock spent) {
	for _, other := range c.spent {
		e := other.at
		if e.dialect == knock.at.dialect {
			continue
		}
		what := fmt.Sprintf("a knock answered over %s and sent again over %s", knock.at.name(), e.name())
		version, body, code := "1.0", e.spell(knock.draft), answer.code03
		if e == (endpoint{}) {
			e.url, version, body, code = c.at.Endpoint(), "", knock.body(), answer.code
		}
		a, ok := c.ask(ctx, a2aReplay, e, what, version, body)
		if !ok {
			continue
		}
		if a.code() == 0 || code(a) != 0 && code(a) != wire.CodeReplay {
			c.failf(a2aReplay, "%s got %s, want a refusal as a replay", what, a.verdict())
		}
		c.pass(a2aReplay, "")
	}
}

func (e endpoint) name() string {
	if e.binding == "" {
		return "JSONRPC 0.3"
	}
	return e.binding + " 1.0"
}
