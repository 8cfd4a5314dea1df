package caddymodule

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddyagententry/caddy-agent-entry/internal/webbotauth"
)

// planWebBotAuth reads the key directories, and returns the door's Recognize
// hook, or nil if there are none.
func (h *Handler) planWebBotAuth(p *problems) func(*http.Request, string) string {
	var keys []webbotauth.Key
	for _, file := range h.WebBotAuth {
		if file == "" || strings.Contains(file, "://") {
			p.addf("web_bot_auth", "takes files, since the door fetches nothing; save the directory with `curl -fL -o signer.json URL`, and write `web_bot_auth signer.json`")
			continue
		}
		path := p.path("web_bot_auth", file)
		found, err := webbotauth.ReadDirectory(path)
		p.add("web_bot_auth", err)
		// Only a warning: the passing of time must not keep a site from restarting.
		if err == nil && !slices.ContainsFunc(found, func(k webbotauth.Key) bool { return !k.Expired(time.Now()) }) {
			h.logger.Warn("every key in a web_bot_auth file has expired; save the signer's directory again, and reload with --force", zap.String("file", path))
		}
		keys = append(keys, found...)
	}
	if keys == nil {
		return nil
	}
	verifier := webbotauth.New(h.plan.at, keys)
	return func(r *http.Request, target string) string {
		// Caddy keeps the method from before any rewrite, but no copy of the headers.
		sent := webbotauth.Request{Method: r.Method, Target: target, Header: r.Header}
		if original, ok := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request); ok {
			sent.Method = original.Method
		}
		return verifier.Recognize(sent, time.Now())
	}
}
