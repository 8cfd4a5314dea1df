package conformance

import (
	"context"
	"net/http"
	"slices"

	"github.com/caddyagententry/caddy-agent-entry/internal/address"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// unnamedPaths are addresses that no card names and no site is likely to use. They
// would be caught by a door that matches its own too loosely.
func (c *checker) unnamedPaths() []string {
	below := c.at.String() + "/" + c.marker
	urls := []string{below, below + address.CardPath, c.at.String() + address.CardPath + "/" + c.marker}
	if c.at.Mount != "" {
		urls = append(urls, c.at.String()+"-"+c.marker)
	}
	return urls
}

// checkUnnamedPaths accepts whatever a site might do with a path it does not know,
// even hanging up.
func (c *checker) checkUnnamedPaths(ctx context.Context) {
	for _, url := range c.unnamedPaths() {
		for _, method := range []string{http.MethodGet, http.MethodOptions} {
			if res, err := c.do(ctx, method, url, nil); err == nil && c.isDoors(res) {
				c.failf(aeUnnamed, "the door answers %s %s with HTTP %d", method, url, res.Status)
			}
		}
	}
	c.pass(aeUnnamed, "")
}

// checkUnnamedPost sends a knock that any door refuses, in a way that gives it away.
func (c *checker) checkUnnamedPost(ctx context.Context) {
	for _, url := range c.unnamedPaths() {
		if res, err := c.do(ctx, http.MethodPost, url, c.spoilt(misaddressed)); err == nil && c.isDoors(res) {
			c.failf(aeUnnamedPost, "the door answers POST %s with HTTP %d", url, res.Status)
			c.fail(aeUnnamed, "the door answers a POST to another address (AE-16)")
		}
	}
	c.pass(aeUnnamedPost, "")
}

// isDoors reports whether a response could have come from nothing but a door. A
// site may have JSON-RPC errors and CORS headers of its own.
func (c *checker) isDoors(res response) bool {
	if res.Status == http.StatusNotFound {
		return false
	}
	dids := []string{text(res.Body, "did"), text(res.Body, "card", "did"), text(res.Body, "result", "metadata", "from")}
	if c.did != "" && slices.Contains(dids, c.did) {
		return true
	}
	if code := res.code(); code >= wire.CodeTextTooLarge && code <= wire.CodeSignature {
		return text(res.Body, "error", "message") == wire.ErrorMessage(code)
	}
	allow := tokens(res.Header, "Allow")
	return (res.Status == http.StatusNoContent || res.Status == http.StatusMethodNotAllowed) &&
		slices.Contains([]string{allowCard, allowMount, allowGuest}, allow) &&
		allow == tokens(res.Header, "Access-Control-Allow-Methods") &&
		tokens(res.Header, "Access-Control-Allow-Headers") == tokens(c.preflight, "Access-Control-Allow-Headers")
}
