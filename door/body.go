package door

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// readTimeout bounds all that the door reads of a body. A server's idle
// timeout does not stop one that trickles.
const readTimeout = 20 * time.Second

// body is a POST that the door has taken: a parsed request, or why it is none.
type body struct {
	request request
	refusal *refusal
}

// claimBody reads a POST to the mount and decides whose it is. If it is the
// site's, r.Body still yields every byte. A door that answered a payment
// webhook with HTTP 200 would lose the payment.
func claimBody(w http.ResponseWriter, r *http.Request, route route, t target) (b body, ours bool) {
	shared := route == routeSharedRoot
	if shared && r.Header.Get("Content-Encoding") != "" {
		return body{}, false
	}
	if r.Body == nil {
		r.Body = http.NoBody
	}
	setReadDeadline(w, time.Now().Add(readTimeout))
	in := intake{from: r.Body, length: r.ContentLength}
	declared := !shared || isJSONType(r.Header.Get("Content-Type"))
	// A body that has met the deadline cannot be read on, so the site cannot have it.
	if declared || in.mayBeRPC() || in.timedOut() {
		b.request.dialect, b.request.knownVersion = dialectOf(r, route, t)
		if b.refusal = in.readAll(); b.refusal == nil {
			// Left in place, the deadline would cancel a request whose responder is slow.
			setReadDeadline(w, time.Time{})
			b.refusal = b.request.parse(in.data)
		}
		ours = !shared || in.isDoors(&b, declared)
	}
	if ours && b.refusal != nil {
		in.release()
		if b.refusal == noRoom {
			// With this header a 413 is temporary (RFC 9110, 15.5.14).
			w.Header().Set("Retry-After", "20")
		}
		return b, true
	}
	in.releaseAfter(r.Context())
	if ours {
		return b, true
	}
	setReadDeadline(w, time.Time{})
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(in.data), r.Body), r.Body}
	return body{}, false
}

// isDoors decides about a body at an address that the door shares with the site.
func (in *intake) isDoors(b *body, declared bool) bool {
	switch {
	case errors.Is(in.err, errNoRoom):
		return in.mayBeRPC() // a flood at the door must not cost the site a webhook
	case b.refusal == nil || b.refusal == notAnObject:
		return b.request.isRPC
	}
	return declared || b.refusal != malformed
}

func isJSONType(contentType string) bool {
	media, _, _ := strings.Cut(contentType, ";")
	media = strings.ToLower(strings.TrimSpace(media))
	return media == "application/json" || strings.HasSuffix(media, "+json")
}

// setReadDeadline is best effort: not every ResponseWriter has a connection.
func setReadDeadline(w http.ResponseWriter, deadline time.Time) {
	_ = http.NewResponseController(w).SetReadDeadline(deadline)
}

// refuseUnread writes a refusal, then briefly discards what is still arriving.
// Many clients send the whole body before they read, and would otherwise see a
// reset connection and never the refusal.
func refuseUnread(w http.ResponseWriter, r *http.Request, refuse func()) {
	if r.ProtoMajor != 1 {
		refuse()
		return
	}
	control := http.NewResponseController(w)
	duplex := control.EnableFullDuplex() == nil
	w.Header().Set("Connection", "close")
	refuse()
	if duplex && control.Flush() == nil && control.SetReadDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = io.CopyN(io.Discard, r.Body, 16*wire.MaxBody)
	}
}
