// Package card builds and signs a door's agent card, and reads the skills file
// that holds the card's menu.
//
// A Card never changes. To change the menu, build another.
package card

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/caddyagententry/caddy-agent-entry/internal/address"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// Card is an agent card with its signatures. It is safe for concurrent use.
// Callers must not modify the bytes that it returns.
type Card struct {
	key       ed25519.PrivateKey
	served    []byte
	canonical []byte
	terms     []byte
	envelope  atomic.Pointer[envelope]
}

type envelope struct {
	ts   int64
	json []byte
}

// New builds the card of the door that holds key. Its error names every option
// that is wrong, and what to write.
func New(cfg Config, key ed25519.PrivateKey, skills []Skill) (*Card, error) {
	at, err := cfg.check()
	if err != nil {
		return nil, err
	}
	if len(key) != ed25519.PrivateKeySize {
		return nil, fmt.Errorf("the key is not an Ed25519 private key")
	}
	if err := checkSkills(skills); err != nil {
		return nil, err
	}
	doc := newDocument(cfg, at, wire.DID(key), skills)
	c := &Card{key: key}
	if c.served, err = json.Marshal(doc); err != nil {
		return nil, fmt.Errorf("the card's text must be UTF-8: %w", err)
	}
	if c.terms, err = json.Marshal(doc.SecuritySchemes.DIDKey.AgentEntry); err != nil {
		return nil, err
	}
	if c.canonical, err = wire.Canonical(c.served); err != nil {
		return nil, err
	}
	if size := len(c.Envelope(time.Now())); size > wire.MaxDocument {
		return nil, fmt.Errorf("the signed card takes %d bytes and visitors read at most %d; shorten the skills or the description", size, wire.MaxDocument)
	}
	return c, nil
}

// JSON is the card as it is served.
func (c *Card) JSON() []byte { return c.served }

// Terms is the JSON object, also in the card, that tells an agent how to sign.
func (c *Card) Terms() []byte { return c.terms }

// Envelope is the signed card. It is dated at the start of the hour, so it is
// signed once an hour and nodes that share a key serve the same bytes.
func (c *Card) Envelope(now time.Time) []byte {
	ts := now.Truncate(time.Hour).Unix()
	e := c.envelope.Load()
	if e == nil || e.ts != ts {
		e = &envelope{ts, wire.SealCard(c.key, c.canonical, ts)}
		c.envelope.Store(e)
	}
	return e.json
}

type document struct {
	ProtocolVersion     string           `json:"protocolVersion"`
	Name                string           `json:"name"`
	Description         string           `json:"description"`
	URL                 string           `json:"url"`
	DID                 string           `json:"did"`
	Version             string           `json:"version"`
	Capabilities        capabilities     `json:"capabilities"`
	DefaultInputModes   []string         `json:"defaultInputModes"`
	DefaultOutputModes  []string         `json:"defaultOutputModes"`
	Skills              []Skill          `json:"skills"`
	Domains             []string         `json:"domains,omitempty"`
	AgentEntry          entry            `json:"agentEntry"`
	Muretai             entry            `json:"muretai"`
	SupportedInterfaces []agentInterface `json:"supportedInterfaces"`
	Security            []requirement    `json:"security"`
	SecuritySchemes     schemes          `json:"securitySchemes"`
}

type capabilities struct {
	Streaming         bool `json:"streaming"`
	PushNotifications bool `json:"pushNotifications"`
}

type entry struct {
	OpenDoor bool         `json:"open_door"`
	Prefer   []Preference `json:"prefer,omitempty"`
}

type agentInterface struct {
	URL             string `json:"url"`
	ProtocolBinding string `json:"protocolBinding"`
	ProtocolVersion string `json:"protocolVersion"`
}

// A requirement maps schemes to scopes. An empty one needs no signature.
type requirement map[string][]string

type schemes struct {
	DIDKey scheme `json:"did-key-ed25519"`
}

type scheme struct {
	// The official Go SDKs reject a card whose type A2A does not define.
	Type        string `json:"type"`
	Scheme      string `json:"scheme"`
	Description string `json:"description"`
	AgentEntry  terms  `json:"agentEntry"`
	Muretai     terms  `json:"muretai"`
}

func newDocument(cfg Config, at address.Address, did string, skills []Skill) document {
	terms := newTerms(did, at.Endpoint(), cfg.HowTo)
	doc := document{
		ProtocolVersion:     "0.2",
		Name:                cfg.Name,
		Description:         cmp.Or(cfg.Description, "Send a signed message, and "+cfg.Name+" answers."),
		URL:                 at.String(),
		DID:                 did,
		Version:             cmp.Or(cfg.Version, "1.0.0"),
		DefaultInputModes:   []string{"text/plain"},
		DefaultOutputModes:  []string{"text/plain"},
		Skills:              skills,
		Domains:             cfg.Domains,
		AgentEntry:          entry{OpenDoor: true, Prefer: cfg.Prefer},
		Muretai:             entry{OpenDoor: true},
		SupportedInterfaces: []agentInterface{{at.Endpoint(), "JSONRPC", "0.3"}},
		Security:            []requirement{{schemeName: {}}},
		SecuritySchemes: schemes{scheme{
			Type: "http", Scheme: schemeName, AgentEntry: terms, Muretai: terms,
			Description: "Sign each message with an Ed25519 key of your own, as agentEntry describes. " +
				"The signature travels in the message; no header is read.",
		}},
	}
	if cfg.Unsigned {
		doc.Security = append(doc.Security, requirement{})
	}
	return doc
}
