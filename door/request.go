package door

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// Limits on the parts of a request, in bytes.
const (
	maxMessageID = 256
	maxContextID = 1024
	maxRequestID = 1024
)

// request is a body after one pass of the parser. Nothing in it is checked yet.
type request struct {
	dialect      dialect
	knownVersion bool
	isRPC        bool
	id, method   wire.Value
	message      message
}

type message struct {
	isObject                   bool
	kind, messageID, contextID wire.Value
	parts                      parts
	metadata                   metadata
}

type parts struct {
	misshapen bool
	count     int
	text      []byte // stops growing once it is over the limit
}

type metadata struct {
	misshapen                             bool
	from, to, timestamp, sig              wire.Value
	binding, keyState, replyTo, rehearsal wire.Value
}

// parse replaces a whole subtree whenever its name comes again, so that of
// duplicate names the last wins.
func (req *request) parse(data []byte) *refusal {
	var isObject bool
	err := wire.Read(data, func(r *wire.Reader) {
		if req.dialect == dialect10Plain {
			req.message, isObject = parseParams(r, req.dialect)
			return
		}
		isObject = r.Object(func(name []byte) {
			switch string(name) {
			case "jsonrpc":
				req.isRPC = true
				r.Value()
			case "id":
				req.id = r.Value()
			case "method":
				req.method = r.Value()
			case "params":
				req.message, _ = parseParams(r, req.dialect)
			default:
				r.Value()
			}
		})
	})
	switch {
	case err != nil:
		*req = request{dialect: req.dialect}
		return malformed
	case !isObject:
		return notAnObject
	}
	return nil
}

func parseParams(r *wire.Reader, d dialect) (m message, isObject bool) {
	isObject = r.Object(func(name []byte) {
		if string(name) == "message" {
			m = parseMessage(r, d)
		} else {
			r.Value()
		}
	})
	return m, isObject
}

func parseMessage(r *wire.Reader, d dialect) (m message) {
	m.isObject = r.Object(func(name []byte) {
		switch string(name) {
		case "kind":
			m.kind = r.Value()
		case "messageId":
			m.messageID = r.Value()
		case "contextId":
			m.contextID = r.Value()
		case "parts":
			m.parts = parseParts(r, d)
		case "metadata":
			m.metadata = parseMetadata(r)
		default:
			r.Value()
		}
	})
	return m
}

func parseParts(r *wire.Reader, d dialect) (p parts) {
	null := r.NextIsNull()
	isArray := r.Array(func() {
		var kind, text wire.Value
		r.Object(func(name []byte) {
			switch value := r.Value(); string(name) {
			case "kind":
				kind = value
			case "text":
				text = value
			}
		})
		if d == dialect03 && kind.Is("text") || d != dialect03 && text != nil {
			p.add(text)
		}
	})
	p.misshapen = p.misshapen || !isArray && !null
	return p
}

func (p *parts) add(value wire.Value) {
	text, ok := value.Text()
	p.misshapen = p.misshapen || !ok && value != nil
	if p.count++; len(p.text) > wire.MaxText {
		return
	}
	if p.count > 1 {
		p.text = append(p.text, '\n')
	}
	p.text = append(p.text, text...)
}

func parseMetadata(r *wire.Reader) (m metadata) {
	null := r.NextIsNull()
	isObject := r.Object(func(name []byte) {
		switch value := r.Value(); string(name) {
		case "from":
			m.from = value
		case "to":
			m.to = value
		case "timestamp":
			m.timestamp = value
		case "sig":
			m.sig = value
		case "binding":
			m.binding = value
		case "keystate":
			m.keyState = value
		case "replyTo":
			m.replyTo = value
		case "rehearsal":
			m.rehearsal = value
		}
	})
	m.misshapen = !isObject && !null
	return m
}

// shape returns the fields that a signature covers, but for the timestamp, and
// the signature. ok is false if anything has the wrong type or length.
func (m message) shape(d dialect) (signed wire.Message, sig string, ok bool) {
	if d == dialect03 && !m.kind.Is("message") || m.parts.misshapen || m.metadata.misshapen {
		return signed, "", false
	}
	signed.Text = string(m.parts.text)
	signed.MessageID, _ = m.messageID.Text()
	if len(signed.MessageID) > maxMessageID || strings.TrimFunc(signed.MessageID, isSpace) == "" {
		return signed, "", false
	}
	// A2A 1.0 cannot tell an empty context from none, so both are signed as null.
	if !m.contextID.IsNull() && (d == dialect03 || !m.contextID.Is("")) {
		context, ok := m.contextID.Text()
		if !ok || len(context) > maxContextID {
			return signed, "", false
		}
		signed.ContextID = &context
	}
	var fromOK, toOK bool
	signed.From, fromOK = optionalText(m.metadata.from)
	signed.To, toOK = optionalText(m.metadata.to)
	sig, sigOK := optionalText(m.metadata.sig)
	if !sigOK && m.metadata.sig[0] == '"' {
		// sig is not itself signed, so a lone surrogate only makes it a bad one.
		sig, sigOK = string(m.metadata.sig), true
	}
	return signed, sig, fromOK && toOK && sigOK
}

func optionalText(v wire.Value) (string, bool) {
	text, ok := v.Text()
	return text, ok || v.IsNull()
}

// isSpace is white space as Python, where the protocol began, defines it.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// appendID echoes an id only if every runtime would read it the same.
func appendID(dst []byte, id wire.Value) []byte {
	if text, ok := id.Text(); ok && len(text) <= maxRequestID {
		return wire.AppendString(dst, text)
	}
	const limit = 1 << 53
	// As a float, 2^53+1 rounds to the limit itself.
	n, ok := id.Number()
	if ok && (math.Abs(n) < limit || math.Abs(n) == limit && bytes.Contains(id, []byte("007199254740992"))) {
		if len(id) <= 32 {
			return append(dst, id...)
		}
		return strconv.AppendFloat(dst, n, 'g', -1, 64)
	}
	return append(dst, "null"...)
}
