package door

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// code10 is the JSON-RPC code in A2A 1.0, which gives -32001 to -32005 other meanings.
func code10(code int) int {
	switch code {
	case wire.CodeSignature:
		return -31401
	case wire.CodeRecipient, wire.CodeTextTooLarge:
		return wire.CodeInvalidParams
	case wire.CodeReplay, wire.CodeRateLimited:
		return -32000
	}
	return code
}

// plainStatus is the refusal's HTTP status over HTTP+JSON, and its google.rpc name.
func (r *refusal) plainStatus() (int, string) {
	switch {
	case r == bodyTooSlow:
		return r.code, "DEADLINE_EXCEEDED"
	case r == noRoom:
		return r.code, "RESOURCE_EXHAUSTED"
	case r == bodyTooLarge:
		return r.code, "INVALID_ARGUMENT"
	case r == storeFailed:
		return http.StatusServiceUnavailable, "UNAVAILABLE"
	case r.code == wire.CodeInternal:
		return http.StatusInternalServerError, "INTERNAL"
	case r.code == wire.CodeSignature:
		return http.StatusUnauthorized, "UNAUTHENTICATED"
	case r.code == wire.CodeRateLimited:
		return http.StatusTooManyRequests, "RESOURCE_EXHAUSTED"
	}
	return http.StatusBadRequest, "INVALID_ARGUMENT"
}

// appendDetails appends A2A 1.0's array of details. code is the refusal's in 0.3.
// The Struct repeats the ErrorInfo because the Go SDK drops that one's reason,
// and over HTTP+JSON all of it.
func (r *refusal) appendDetails(b []byte, code int, terms []byte) []byte {
	domain := "muretai.net"
	if r == unknownVersion {
		domain = "a2a-protocol.org"
	}
	reason := strings.ToUpper(r.cause)
	b = wire.AppendString(append(b, `[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":`...), reason)
	b = wire.AppendString(append(b, `,"domain":`...), domain)
	b = strconv.AppendInt(append(b, `,"metadata":{"code":"`...), int64(code), 10)
	b = append(wire.AppendString(append(b, `","detail":`...), r.detail), "}}"...)
	b = wire.AppendString(append(b, `,{"@type":"type.googleapis.com/google.protobuf.Struct","reason":`...), reason)
	b = wire.AppendString(append(b, `,"detail":`...), r.detail)
	if terms != nil {
		b = append(append(append(b, `,"accepts":[`...), terms...), ']')
	}
	return append(b, "}]"...)
}

func writePlainRefusal(w http.ResponseWriter, r *refusal, terms []byte) {
	_, code, message := r.rpc()
	status, name := r.plainStatus()
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "did-key-ed25519")
	}
	b := strconv.AppendInt(append(make([]byte, 0, 512+len(terms)), `{"error":{"code":`...), int64(status), 10)
	b = wire.AppendString(append(b, `,"status":`...), name)
	// The JavaScript SDK shows its caller the message and none of the details.
	b = wire.AppendString(append(b, `,"message":`...), message+". "+r.detail)
	b = r.appendDetails(append(b, `,"details":`...), code, terms)
	writeJSON(w, status, append(b, "}}"...))
}
