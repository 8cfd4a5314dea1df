package wire

import "strconv"

// Limits that both ends of a knock know.
const (
	MaxBody      = 1 << 20   // bytes of a request
	MaxText      = 65536     // bytes of a message's text, in either direction
	MaxDocument  = 256 << 10 // bytes of a card or a reply that a visitor reads
	MaxClockSkew = 300       // seconds between a timestamp and the receiver's clock
)

// The JSON-RPC error codes of a refusal.
const (
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
	CodeSignature      = -32001
	CodeReplay         = -32002
	CodeRecipient      = -32003
	CodeRateLimited    = -32004
	CodeTextTooLarge   = -32005
	CodeVersion        = -32009
)

// ErrorMessage is the message that clients match for a refusal's code.
func ErrorMessage(code int) string { return errorMessages[code] }

var errorMessages = map[int]string{
	CodeInvalidRequest: "Invalid Request",
	CodeMethodNotFound: "Method not found",
	CodeInvalidParams:  "Invalid params",
	CodeInternal:       "Internal error",
	CodeSignature:      "Signature verification failed",
	CodeReplay:         "Replay or stale message",
	CodeRecipient:      "Message not addressed to me",
	CodeRateLimited:    "Rate limited",
	CodeTextTooLarge:   "Message text too large",
	CodeVersion:        "Version not supported",
}

// Message is the six fields that a message signature covers.
type Message struct {
	ContextID *string
	From      string
	MessageID string
	Text      string
	Timestamp int64
	To        string
}

// Payload is the canonical object that is signed.
func (m Message) Payload() []byte {
	b := make([]byte, 0, 320+len(m.Text))
	b = AppendNullable(append(b, `{"contextId":`...), m.ContextID)
	b = AppendString(append(b, `,"from":`...), m.From)
	b = AppendString(append(b, `,"messageId":`...), m.MessageID)
	b = AppendString(append(b, `,"text":`...), m.Text)
	b = strconv.AppendInt(append(b, `,"timestamp":`...), m.Timestamp, 10)
	b = AppendString(append(b, `,"to":`...), m.To)
	return append(b, '}')
}
