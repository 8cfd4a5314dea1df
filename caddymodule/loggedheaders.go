package caddymodule

import (
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"
)

// redactedHeaders are the request headers whose values Caddy keeps out of its logs.
var redactedHeaders = []string{"authorization", "proxy-authorization", "cookie"}

// warnOfLoggedSecrets is for a /path responder, whose calls Caddy logs like any
// request to the site. A value that comes from a placeholder is taken for a secret.
func (h *Handler) warnOfLoggedSecrets() {
	for _, name := range slices.Sorted(maps.Keys(h.Responder.Headers)) {
		if !slices.Contains(redactedHeaders, strings.ToLower(name)) && slices.ContainsFunc(h.Responder.Headers[name], placeholder.MatchString) {
			h.logger.Warn("Caddy's access and error logs show this header of each call to a /path responder; if it is a secret, send it as Authorization, use `secret`, or give the responder's URL",
				zap.String("header", name))
		}
	}
}
