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
	start, part := `{"kind":"message","role":"agent","messageId":`, `,"parts":[{"kind":"text","text":`
	if k.request.dialect != dialect03 {
		start, part = `{"role":"ROLE_AGENT","messageId":`, `,"parts":[{"text":`
	}
	b := append(make([]byte, 0, 640+len(m.Text)), start...)
	b = wire.AppendString(b, m.MessageID)
	b = wire.AppendNullable(append(b, `,"contextId":`...), m.ContextID)
	b = wire.AppendString(append(b, part...), m.Text)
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
	var b []byte
	switch k.request.dialect {
	case dialect03:
		b = append(append(startRPC(k.request.id, len(k.reply)), `,"result":`...), k.reply...)
	case dialect10:
		b = append(append(append(startRPC(k.request.id, len(k.reply)), `,"result":{"message":`...), k.reply...), '}')
	case dialect10Plain:
		b = append([]byte(`{"message":`), k.reply...)
	}
	writeJSON(w, http.StatusOK, append(b, '}'))
}

func (d *Door) writeRefusal(w http.ResponseWriter, k *knock, r *refusal) {
	if r == rateLimited {
		w.Header().Set("Retry-After", strconv.Itoa(int((k.retryAfter+time.Second-1)/time.Second)))
	}
	var terms []byte
	if r == keyless {
		terms = d.Card().Terms()
	}
	if k.request.dialect == dialect10Plain {
		writePlainRefusal(w, r, terms)
		return
	}
	status, code, message := r.rpc()
	b := append(startRPC(k.request.id, 256+len(r.detail)+len(terms)), `,"error":{"code":`...)
	if k.request.dialect == dialect10 {
		b = wire.AppendString(append(strconv.AppendInt(b, int64(code10(code)), 10), `,"message":`...), message)
		writeJSON(w, status, append(r.appendDetails(append(b, `,"data":`...), code, terms), "}}"...))
		return
	}
	b = wire.AppendString(append(strconv.AppendInt(b, int64(code), 10), `,"message":`...), message)
	b = wire.AppendString(append(b, `,"data":{"detail":`...), r.detail)
	if terms != nil {
		b = append(append(append(b, `,"accepts":[`...), terms...), ']')
	}
	writeJSON(w, status, append(b, "}}}"...))
}
