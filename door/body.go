package door

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// readTimeout bounds the whole of a body that the door takes. A server's idle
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
	declared := !shared || isJSONType(r.Header.Get("Content-Type"))
	var read bytes.Buffer
	if declared || startsWithRPC(w, r, &read) {
		b.request.dialect, b.request.knownVersion = dialectOf(r, route, t)
		if b.refusal = readAll(w, r, &read); b.refusal == nil {
			b.refusal = b.request.parse(read.Bytes())
		}
		wellFormed := b.refusal == nil || b.refusal == notAnObject
		if !shared || b.request.isRPC || b.refusal == bodyTooLarge || declared && !wellFormed {
			return b, true
		}
		setReadDeadline(w, time.Time{})
	}
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&read, r.Body), r.Body}
	return body{}, false
}

func isJSONType(contentType string) bool {
	media, _, _ := strings.Cut(contentType, ";")
	media = strings.ToLower(strings.TrimSpace(media))
	return media == "application/json" || strings.HasSuffix(media, "+json")
}

// startsWithRPC looks at a body that does not say it is JSON. It stops at the
// first sign that the body is the site's, so uploads and streams are not held up.
func startsWithRPC(w http.ResponseWriter, r *http.Request, read *bytes.Buffer) bool {
	limit := int64(wire.MaxBody + 1)
	if r.ContentLength > wire.MaxBody {
		limit = 4 << 10 // only a refusal is at stake, so a slow upload must not meet the deadline
	}
	dec := jsontext.NewDecoder(io.TeeReader(io.LimitReader(r.Body, limit), read), wire.Lenient...)
	if dec.PeekKind() != '{' {
		return false
	}
	setReadDeadline(w, time.Now().Add(readTimeout))
	defer setReadDeadline(w, time.Time{})
	if _, err := dec.ReadToken(); err != nil {
		return false
	}
	for dec.PeekKind() == '"' {
		name, err := dec.ReadToken()
		if err == nil && name.String() == "jsonrpc" {
			return true
		}
		if err != nil || dec.SkipValue() != nil {
			break
		}
	}
	return false
}

// readAll reads the rest of the body into read. Memory follows the bytes that
// arrive, and not the length that a stranger declares.
func readAll(w http.ResponseWriter, r *http.Request, read *bytes.Buffer) *refusal {
	if r.ContentLength > wire.MaxBody {
		return bodyTooLarge
	}
	setReadDeadline(w, time.Now().Add(readTimeout))
	read.Grow(int(min(max(r.ContentLength, 0), 8<<10)) + bytes.MinRead)
	_, err := read.ReadFrom(io.LimitReader(r.Body, int64(wire.MaxBody+1-read.Len())))
	_, overSiteLimit := errors.AsType[*http.MaxBytesError](err)
	switch {
	case read.Len() > wire.MaxBody || overSiteLimit:
		return bodyTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return bodyTooSlow
	case err != nil:
		return malformed
	}
	// Left in place, the deadline would cancel a request whose responder is slow.
	setReadDeadline(w, time.Time{})
	return nil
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
