package door

import (
	"net/http"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// A refusal is one cause for turning a knock away. All of its text is fixed, so
// nothing of the caller's or the door's can leak through it.
type refusal struct {
	cause  string
	code   int // of JSON-RPC, or the HTTP status of a body that is no request
	detail string
}

var (
	bodyTooLarge = &refusal{"body_too_large", http.StatusRequestEntityTooLarge,
		"Send a body of at most 1 MiB."}
	noRoom = &refusal{"no_room", http.StatusRequestEntityTooLarge,
		"The door has no room for a large body now. Send less than 32 KiB, or wait for the seconds in the Retry-After header."}
	bodyTooSlow = &refusal{"body_too_slow", http.StatusRequestTimeout,
		"Send the whole body within 20 seconds."}
	malformed = &refusal{"malformed_json", http.StatusBadRequest,
		"Send one JSON object, uncompressed, in UTF-8 with no byte order mark."}
	notAnObject = &refusal{"not_an_object", http.StatusBadRequest,
		"Send one JSON object. Batches are not accepted."}
	unknownVersion = &refusal{"version_not_supported", wire.CodeVersion,
		"Set A2A-Version to the protocolVersion of one of the card's supportedInterfaces."}
	unknownMethod = &refusal{"unknown_method", wire.CodeMethodNotFound,
		"Use the method message/send, or SendMessage with the header A2A-Version: 1.0."}
	badParams = &refusal{"bad_params", wire.CodeInvalidParams,
		"Send the message as an object inside the params object, as the card's exampleRequest does."}
	badShape = &refusal{"bad_shape", wire.CodeInvalidRequest,
		"Copy the shape of the card's exampleRequest: kind is message (A2A 1.0 has no kind), parts is an array, each text is a string, " +
			"messageId is a string of 1 to 256 bytes, contextId is null or a string of at most 1024 bytes, and from, to and sig are strings."}
	textTooLarge = &refusal{"text_too_large", wire.CodeTextTooLarge,
		"Send at most 65536 bytes of text."}
	keyless = &refusal{"unsigned", wire.CodeSignature,
		"This door answers signed messages, and any key will do. Follow the terms that come with this error and are in the card's securitySchemes, then send again."}
	partialEnvelope = &refusal{"partial_envelope", wire.CodeSignature,
		"Send all of from, to and sig in the message's metadata."}
	wrongRecipient = &refusal{"wrong_recipient", wire.CodeRecipient,
		"Set to to the did in this door's card, and sign again."}
	staleTimestamp = &refusal{"stale_timestamp", wire.CodeReplay,
		"Set timestamp to the current Unix time in whole seconds, as a number, and sign again."}
	badSignature = &refusal{"bad_signature", wire.CodeSignature,
		"Sign the canonical JSON of the card's signedFields with the key of from, or with its current operating key, in padded standard base64."}
	oldKeyState = &refusal{"old_keystate", wire.CodeSignature,
		"Send your newest keystate record, and sign with its operating key."}
	badBinding = &refusal{"bad_binding", wire.CodeSignature,
		"Send a device binding for this from that is signed by owner and device, has not expired and names the device's first owner, or send none."}
	notRehearser = &refusal{"not_rehearsal_key", wire.CodeSignature,
		"Only this door's rehearsal key may rehearse. Sign with that key, or leave rehearsal out of the metadata."}
	rehearsalOff = &refusal{"rehearsal_off", wire.CodeSignature,
		"This door's rehearsal lane is off. Its owner can turn it on with the rehearsal option of rate."}
	blocked = &refusal{"blocked", wire.CodeSignature,
		"The site's owner has blocked this account. Do not send again."}
	replayed = &refusal{"replay", wire.CodeReplay,
		"This messageId has been used. Choose a new one, and sign again."}
	rateLimited = &refusal{"rate_limited", wire.CodeRateLimited,
		"Wait for the seconds in the Retry-After header, then send again."}
	storeFailed = &refusal{"store_failed", wire.CodeInternal,
		"The message was not delivered. Try again later with a new messageId."}
	responderFailed = &refusal{"responder_failed", wire.CodeInternal,
		"The site gave no answer, but may have acted on the message. If it is safe to repeat, try later with a new messageId."}
	panicked = &refusal{"panic", wire.CodeInternal, responderFailed.detail}
)

// rpc returns the HTTP status, and the code and message of the JSON-RPC error.
func (r *refusal) rpc() (status, code int, message string) {
	switch {
	case r.code < 0:
		return http.StatusOK, r.code, wire.ErrorMessage(r.code)
	case r == malformed:
		return r.code, -32700, "Parse error"
	default:
		return r.code, wire.CodeInvalidRequest, wire.ErrorMessage(wire.CodeInvalidRequest)
	}
}
