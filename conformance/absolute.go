package conformance

import (
	"context"
	"crypto/tls"
	"net/http"

	"github.com/caddyagententry/caddy-agent-entry/internal/address"
)

// checkAbsoluteForm puts the door's own URL in the request line. With another host
// there, a 404 could be the server's answer to an unknown site.
func (c *checker) checkAbsoluteForm(ctx context.Context) {
	transport, ok := c.Client.Transport.(*http.Transport)
	if !ok {
		c.skip(aeAbsoluteForm, "the client's transport cannot be held to HTTP/1.1")
		return
	}
	client := *c.Client
	transport = http1Only(transport)
	client.Transport = transport

	try := func(method, url string, body []byte) {
		request := method + " " + url + " HTTP/1.1"
		req, err := newRequest(ctx, method, url, body)
		if err != nil {
			c.skip(aeAbsoluteForm, cause(err))
			return
		}
		if rewrittenByProxy(transport, req) {
			c.skip(aeAbsoluteForm, "the HTTP proxy in use would rewrite the request line")
			return
		}
		req.URL.Opaque = "//" + req.URL.Host + req.URL.EscapedPath()
		switch res, err := send(&client, req); {
		case err != nil:
			c.noResponse(aeAbsoluteForm, request, err)
		case res.Status != http.StatusNotFound:
			c.failf(aeAbsoluteForm, "%q gives HTTP %d", request, res.Status)
		case text(res.Body, "detail") == "" && text(res.Body, "error", "data", "detail") == "":
			c.pass(aeAbsoluteForm, "the 404 has no detail that names the rule, which is recommended")
		default:
			c.pass(aeAbsoluteForm, "")
		}
	}
	try(http.MethodGet, c.at.String()+address.CardPath, nil)
	if c.Knock && c.did != "" {
		try(http.MethodPost, c.at.Endpoint(), c.spoilt(misaddressed))
	}
}

// http1Only keeps a transport's dialer and trust. HTTP/2 has no request line.
func http1Only(original *http.Transport) *http.Transport {
	t := original.Clone()
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	t.TLSNextProto = map[string]func(string, *tls.Conn) http.RoundTripper{}
	if t.TLSClientConfig != nil {
		t.TLSClientConfig.NextProtos = nil
	}
	t.DisableKeepAlives = true
	return t
}

func rewrittenByProxy(t *http.Transport, req *http.Request) bool {
	if t.Proxy == nil || req.URL.Scheme != "http" {
		return false
	}
	proxy, _ := t.Proxy(req)
	return proxy != nil
}
