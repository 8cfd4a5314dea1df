package conformance

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// knockText asks for nothing that a responder could book or buy.
const knockText = "This is an automatic conformance check. Please take no action. "

// A draft is a valid knock until a flaw is applied to it. It is written as text,
// since an encoder would refuse most of the flaws.
type draft struct {
	wire.Message
	signer ed25519.PrivateKey
	marker string
	skew   time.Duration
	// raw replaces the JSON of the members it names. An empty one is left out.
	raw map[string]string
	// size is the length to pad the body to, and cut drops its last byte.
	size int
	cut  bool
}

// A flaw spoils a draft in one way.
type flaw func(*draft)

func (c *checker) draft(key ed25519.PrivateKey) draft {
	return draft{
		Message: wire.Message{
			From: wire.DID(key), To: c.did, Timestamp: c.Now().Unix(), Text: knockText + c.marker,
			MessageID: c.marker + "-" + rand.Text(), ContextID: new(c.marker + "-context"),
		},
		signer: key, marker: c.marker, skew: c.skew,
	}
}

// spoilt is the body of a new knock with the given flaws.
func (c *checker) spoilt(flaws ...flaw) []byte { return c.draft(c.key).body(flaws...) }

// body signs after applying the flaws, so that a flaw in a signed field leaves the
// signature good.
func (d draft) body(flaws ...flaw) []byte {
	d.raw = map[string]string{}
	for _, apply := range flaws {
		apply(&d)
	}
	part := d.object("part.kind", `"text"`, "text", str(d.Text))
	metadata := d.object("from", str(d.From), "to", str(d.To),
		"timestamp", strconv.FormatInt(d.Timestamp, 10), "sig", str(wire.Sign(d.signer, d.Payload())))
	message := d.object("kind", `"message"`, "role", `"user"`, "messageId", str(d.MessageID),
		"contextId", string(wire.AppendNullable(nil, d.ContextID)), "parts", "["+part+"]", "metadata", metadata)
	body := []byte(d.object("jsonrpc", `"2.0"`, "id", "1", "method", `"message/send"`, "params", d.object("message", message)))
	if whole, ok := d.raw["body"]; ok {
		body = []byte(whole)
	}
	if d.cut {
		body = body[:len(body)-1]
	}
	return append(body, bytes.Repeat([]byte(" "), max(0, d.size-len(body)))...)
}

// object spells pairs of a name and a JSON value. A prefix up to a dot tells apart
// members of one name.
func (d draft) object(pairs ...string) string {
	var members []string
	for i := 0; i < len(pairs); i += 2 {
		name, value := pairs[i], pairs[i+1]
		if replacement, ok := d.raw[name]; ok {
			value = replacement
		}
		if value != "" {
			members = append(members, str(name[strings.IndexByte(name, '.')+1:])+":"+value)
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func str(s string) string { return string(wire.AppendString(nil, s)) }

// with replaces a member's JSON. MARKER in it stands for the check's marker.
func with(name, json string) flaw {
	return func(d *draft) { d.raw[name] = strings.ReplaceAll(json, "MARKER", d.marker) }
}

func without(name string) flaw { return with(name, "") }

func bodyOf(size int) flaw { return func(d *draft) { d.size = size } }

// textOf uses two-byte letters, to catch a door that counts characters.
func textOf(size int) flaw {
	return func(d *draft) {
		room := size - len(d.Text)
		d.Text += strings.Repeat("é", room/2) + strings.Repeat(".", room%2)
	}
}

// dated puts the timestamp just outside the window on the door's clock: before it
// for -1, after it for +1.
func dated(side int64) flaw {
	return func(d *draft) { d.Timestamp += side * (wire.MaxClockSkew + 60 + int64(d.skew.Seconds())) }
}

// timestampAs spells the right time by a wrong format.
func timestampAs(format string) flaw {
	return func(d *draft) { d.raw["timestamp"] = fmt.Sprintf(format, d.Timestamp) }
}

func cutOff(d *draft)       { d.cut = true }
func misaddressed(d *draft) { d.To = wire.DID(keyfile.New()) }
func forged(d *draft)       { d.signer = keyfile.New() }
func tampered(d *draft)     { d.raw["text"] = str(d.Text + ".") }
