package door

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// sign makes the reply message. It is written with the canonical string
// encoder, so the bytes on the wire are the bytes that were signed.
func (d *Door) sign(k *knock, answer Answer, now time.Time) ([]byte, error) {
	m := wire.Message{ContextID: k.ContextID, From: d.did, MessageID: rand.Text(), Text: answer.Text, Timestamp: now.Unix(), To: k.PeerDID}
	b := append(make([]byte, 0, 640+len(m.Text)), `{"kind":"message","role":"agent","messageId":`...)
	b = wire.AppendString(b, m.MessageID)
	b = wire.AppendNullable(append(b, `,"contextId":`...), m.ContextID)
	b = wire.AppendString(append(b, `,"parts":[{"kind":"text","text":`...), m.Text)
	b = wire.AppendString(append(b, `}],"metadata":{"from":`...), m.From)
	b = wire.AppendString(append(b, `,"to":`...), m.To)
	b = strconv.AppendInt(append(b, `,"timestamp":`...), m.Timestamp, 10)
	b = wire.AppendString(append(b, `,"replyTo":`...), k.MessageID)
	b = appendLabels(b, answer)
	// The margin is for the signature and the JSON-RPC frame with its id.
	if len(b) > wire.MaxDocument-8<<10 {
		return nil, errors.New("the answer has so many control characters that, escaped, it is more than a visitor reads")
	}
	b = wire.AppendString(append(b, `,"sig":`...), wire.Sign(d.cfg.Key, m.Payload()))
	return append(b, "}}"...), nil
}

func appendLabels(b []byte, answer Answer) []byte {
	if answer.Outcome != "" {
		b = wire.AppendString(append(b, `,"outcome":`...), answer.Outcome)
	}
	if answer.Skill != "" {
		b = wire.AppendString(append(b, `,"skill":`...), answer.Skill)
	}
	if len(answer.Missing) > 0 {
		b = append(b, `,"missing":[`...)
		for _, name := range answer.Missing {
			b = append(wire.AppendString(b, name), ',')
		}
		b[len(b)-1] = ']'
	}
	return b
}

func startRPC(id wire.Value, size int) []byte {
	return appendID(append(make([]byte, 0, 96+size), `{"jsonrpc":"2.0","id":`...), id)
}

func writeReply(w http.ResponseWriter, k *knock) {
	b := append(startRPC(k.request.id, len(k.reply)), `,"result":`...)
	writeJSON(w, http.StatusOK, append(append(b, k.reply...), '}'))
}

func (d *Door) writeRefusal(w http.ResponseWriter, k *knock, r *refusal) {
	if r == rateLimited {
		w.Header().Set("Retry-After", strconv.Itoa(int((k.retryAfter+time.Second-1)/time.Second)))
	}
	var terms []byte
	if r == keyless {
		terms = d.Card().Terms()
	}
	status, code, message := r.rpc()
	b := append(startRPC(k.request.id, 64+len(r.detail)+len(terms)), `,"error":{"code":`...)
	b = strconv.AppendInt(b, int64(code), 10)
	b = wire.AppendString(append(b, `,"message":`...), message)
	b = wire.AppendString(append(b, `,"data":{"detail":`...), r.detail)
	if terms != nil {
		b = append(append(append(b, `,"accepts":[`...), terms...), ']')
	}
	writeJSON(w, status, append(b, "}}}"...))
}
