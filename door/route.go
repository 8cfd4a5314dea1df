package door

import (
	"net/http"
	"strings"

	"github.com/caddyagententry/caddy-agent-entry/internal/address"
)

// A route is what one of the door's addresses serves.
type route uint8

const (
	routeCard route = iota
	routeEnvelope
	routeDocument
	routeSend       // where A2A 1.0 over HTTP+JSON knocks
	routeMount      // a path mount, which is the door's alone
	routeSharedRoot // a bare origin's /, which the door shares with the site
)

func routes(mount string, rootCard bool) map[string]route {
	table := map[string]route{"/": routeSharedRoot}
	if mount != "" {
		table = map[string]route{mount: routeMount, mount + "/": routeMount}
	}
	table[mount+address.SendPath] = routeSend
	prefixes := []string{mount}
	if rootCard {
		prefixes = append(prefixes, "")
	}
	for _, prefix := range prefixes {
		table[prefix+address.CardPath] = routeCard
		table[prefix+address.AliasPath] = routeCard
		table[prefix+address.EnvelopePath] = routeEnvelope
	}
	return table
}

func (r route) takesKnocks() bool { return r == routeSend || r == routeMount || r == routeSharedRoot }

func (r route) allow() string {
	if r == routeSend {
		return "POST, OPTIONS"
	}
	if r.takesKnocks() {
		return "GET, HEAD, POST, OPTIONS"
	}
	return "GET, HEAD, OPTIONS"
}

// target is a request target, split but not decoded: an address has one spelling.
type target struct {
	raw, path, query string
	absolute         bool
}

func parseTarget(raw string) (t target) {
	t.raw = raw
	t.path, t.query, _ = strings.Cut(raw, "?")
	if strings.HasPrefix(t.path, "/") {
		return t
	}
	if _, rest, ok := strings.Cut(t.path, "://"); ok {
		_, path, _ := strings.Cut(rest, "/")
		t.path, t.absolute = "/"+path, true
	}
	return t
}

// hasSiteQuery reports whether the query marks a request as the site's, as in
// a webhook to /?wc-api=stripe.
func (t target) hasSiteQuery() bool {
	name, _, _ := strings.Cut(t.query, "=")
	return t.query != "" && (!strings.EqualFold(name, "A2A-Version") || strings.ContainsAny(t.query, "&;"))
}

// serve answers a request for one of the door's addresses, unless it is the site's.
func (d *Door) serve(w http.ResponseWriter, r *http.Request, route route, t target) bool {
	post, options := r.Method == http.MethodPost, r.Method == http.MethodOptions
	read := r.Method == http.MethodGet || r.Method == http.MethodHead
	if route.takesKnocks() && (post || options) && t.hasSiteQuery() || route == routeSharedRoot && !post && !options {
		return false
	}
	var contentType string
	var document []byte
	if route == routeDocument {
		if contentType, document = d.cfg.Documents[t.path](d.cfg.Now()); document == nil {
			return false
		}
	}
	var b body
	if post && route.takesKnocks() {
		var ours bool
		if b, ours = claimBody(w, r, route, t); !ours {
			return false
		}
	}
	allowAnyOrigin(w.Header())
	switch {
	case t.absolute:
		writeJSON(w, http.StatusNotFound, []byte(`{"error":"not found","detail":"The request target is in absolute form. Send the path alone, with the host in the Host header."}`))
	case post && route.takesKnocks():
		d.knock(w, r, t, b)
	case options:
		allowMethods(w.Header(), route.allow())
		w.WriteHeader(http.StatusNoContent)
	case read && route == routeDocument:
		serveDocument(w, r, contentType, document, versionOf(document))
	case read && route != routeSend:
		d.serveCard(w, r, t, route == routeEnvelope)
	default:
		allowMethods(w.Header(), route.allow())
		writeJSON(w, http.StatusMethodNotAllowed, []byte(`{"error":"method not allowed","detail":"Use one of the methods in the Allow header."}`))
	}
	return true
}
