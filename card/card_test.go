package card_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/card"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

var (
	doorKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))
	doorDID = wire.DID(doorKey)
	studio  = card.Config{URL: "https://studio.example", Name: "Example Studio"}
	hours   = card.Skill{ID: "hours", Name: "Opening hours", Description: "When we are open"}
)

func build(t *testing.T, cfg card.Config, skills ...card.Skill) *card.Card {
	t.Helper()
	c, err := card.New(cfg, doorKey, skills)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// member follows a dotted path, and returns nil if its last member is absent.
func member(t *testing.T, doc []byte, path string) []byte {
	t.Helper()
	for name := range strings.SplitSeq(path, ".") {
		var members map[string]json.RawMessage
		if err := json.Unmarshal(doc, &members); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		doc = members[name]
	}
	return doc
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// wantMembers compares members as JSON. An empty string stands for an absent one.
func wantMembers(t *testing.T, doc []byte, want map[string]string) {
	t.Helper()
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if got := member(t, doc, path); string(got) != want[path] && !sameJSON(got, []byte(want[path])) {
			t.Errorf("%s is %s, want %s", path, got, want[path])
		}
	}
}

func wantProse(t *testing.T, doc []byte, paths ...string) {
	t.Helper()
	for _, path := range paths {
		var text string
		if err := json.Unmarshal(member(t, doc, path), &text); err != nil || text == "" {
			t.Errorf("%s is not a string with text in it", path)
		}
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

func TestANameAndAURLMakeAWholeCard(t *testing.T) {
	doc := build(t, studio).JSON()
	wantMembers(t, doc, map[string]string{
		"protocolVersion":                        `"0.2"`,
		"name":                                   `"Example Studio"`,
		"url":                                    `"https://studio.example"`,
		"did":                                    `"` + doorDID + `"`,
		"capabilities.streaming":                 `false`,
		"capabilities.pushNotifications":         `false`,
		"defaultInputModes":                      `["text/plain"]`,
		"defaultOutputModes":                     `["text/plain"]`,
		"skills":                                 `[]`,
		"agentEntry":                             `{"open_door":true}`,
		"muretai":                                `{"open_door":true}`,
		"security":                               `[{"did-key-ed25519":[]}]`,
		"securitySchemes.did-key-ed25519.type":   `"http"`,
		"securitySchemes.did-key-ed25519.scheme": `"did-key-ed25519"`,
		"domains":                                "",
	})
	wantProse(t, doc, "description", "version")
	if got := member(t, doc, "securitySchemes.did-key-ed25519.description"); !bytes.Contains(got, []byte("no header")) {
		t.Errorf("the scheme does not say that no header is read: %s", got)
	}
}

func TestOptionsAppearAsDeclared(t *testing.T) {
	cfg := studio
	cfg.Description, cfg.Version, cfg.Unsigned = "Portraits <&> café", "2.1", true
	cfg.Prefer = []card.Preference{{Kind: "mcp", When: "token"}, {Kind: "page", When: "person"}, {Kind: "card"}}
	cfg.Domains = []string{"z.example", "a.example:8443", "b.example:443", "xn--caf-dma.example", "www.my-studio.example"}
	cfg.HowTo = "https://studio.example/agents"
	wantMembers(t, build(t, cfg, hours).JSON(), map[string]string{
		"description":       `"Portraits <&> café"`,
		"version":           `"2.1"`,
		"agentEntry.prefer": `[{"kind":"mcp","when":"token"},{"kind":"page","when":"person"},"card"]`,
		"muretai.prefer":    "",
		"domains":           `["z.example","a.example:8443","b.example:443","xn--caf-dma.example","www.my-studio.example"]`,
		"security":          `[{"did-key-ed25519":[]},{}]`,
		"skills":            `[{"id":"hours","name":"Opening hours","description":"When we are open","tags":[],"examples":[]}]`,
		"securitySchemes.did-key-ed25519.agentEntry.howTo": `"https://studio.example/agents"`,
	})
}

func TestCardStatesTheNormalURLAndItsEndpoint(t *testing.T) {
	for _, tc := range []struct{ given, url, endpoint string }{
		{"HTTPS://Studio.Example.:443/", "https://studio.example", "https://studio.example/"},
		{"http://localhost:8080/Desk//", "http://localhost:8080/Desk", "http://localhost:8080/Desk"},
	} {
		c := build(t, card.Config{URL: tc.given, Name: "Studio"})
		wantMembers(t, c.JSON(), map[string]string{"url": `"` + tc.url + `"`})
		wantMembers(t, c.Terms(), map[string]string{"endpoint": `"` + tc.endpoint + `"`})
		type offer struct{ URL, ProtocolBinding, ProtocolVersion string }
		var offers []offer
		if err := json.Unmarshal(member(t, c.JSON(), "supportedInterfaces"), &offers); err != nil || !slices.Contains(offers, offer{tc.endpoint, "JSONRPC", "0.3"}) {
			t.Errorf("%s offers %v (%v)", tc.given, offers, err)
		}
	}
}

func TestEveryKindAndConditionOfPreferenceIsAccepted(t *testing.T) {
	for _, kind := range []string{"page", "card", "mcp"} {
		for _, when := range []string{"person", "alone", "key", "no-key", "token", "browser"} {
			declared := fmt.Sprintf(`[%q,{"kind":%[1]q,"when":%q}]`, kind, when)
			cfg := studio
			if err := json.Unmarshal([]byte(declared), &cfg.Prefer); err != nil {
				t.Fatal(err)
			}
			wantMembers(t, build(t, cfg).JSON(), map[string]string{"agentEntry.prefer": declared})
		}
	}
}

func TestAnyOtherPreferenceIsRefused(t *testing.T) {
	for _, entry := range []string{
		`"phone"`, `"Page"`, `""`, `null`, `7`, `["page"]`, `{}`, `{"kind":"page"}`, `{"when":"person"}`,
		`{"kind":"page","when":"sunday"}`, `{"kind":"page","when":null}`, `{"kind":"page","when":"person","why":"x"}`,
	} {
		t.Run(entry, func(t *testing.T) {
			cfg := studio
			err := json.Unmarshal([]byte("["+entry+"]"), &cfg.Prefer)
			if err == nil {
				_, err = card.New(cfg, doorKey, nil)
			}
			wantError(t, err, "prefer", "write")
		})
	}
}

func TestADomainThatIsNoBareHostIsRefusedWithTheFix(t *testing.T) {
	for domains, fix := range map[string]string{
		"Studio.Example":          "write studio.example",
		"https://studio.example":  "write studio.example",
		"studio.example/desk":     "write studio.example",
		"studio.example.":         "write studio.example",
		"café.example":            "ASCII",
		"localhost":               "two or more labels",
		"":                        "write example.com",
		"*.studio.example":        "write",
		"my_studio.example":       "write",
		"studio..example":         "write",
		"studio.example:":         "write",
		"studio.example:70000":    "write",
		"[::ffff:127.0.0.1]":      "write",
		"a.example a.example":     "twice",
		"a.x b.x c.x d.x e.x f.x": "at most 5",
	} {
		t.Run(domains, func(t *testing.T) {
			cfg := studio
			cfg.Domains = strings.Split(domains, " ")
			_, err := card.New(cfg, doorKey, nil)
			wantError(t, err, "domains", fix)
		})
	}
}

func TestEveryMistakeIsReportedAtOnceWithoutPasswords(t *testing.T) {
	_, err := card.New(card.Config{
		URL: "https://me:hunter2@studio.example", Name: " ", HowTo: "https://me:hunter2@studio.example/agents",
		Prefer: []card.Preference{{Kind: "phone"}}, Domains: []string{"localhost"},
	}, doorKey, nil)
	wantError(t, err, "url:", "name is required", "how_to", "prefer:", "domains:")
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("%q holds a password", err)
	}
}

func TestACardNeedsAKeyAndSoundSkills(t *testing.T) {
	_, err := card.New(studio, nil, nil)
	wantError(t, err, "key")
	_, err = card.New(studio, doorKey, []card.Skill{hours, hours})
	wantError(t, err, `"hours"`)
}

func TestEnvelopeSignsTheServedCard(t *testing.T) {
	cfg := studio
	cfg.Description = "café <&> \"quoted\"\n😀"
	c, now := build(t, cfg, hours), time.Unix(1_800_001_234, 0)
	envelope := c.Envelope(now)
	wantMembers(t, envelope, map[string]string{"v": "1", "typ": `"agentcard"`, "card": string(c.JSON())})

	var fields map[string]any
	if err := json.Unmarshal(envelope, &fields); err != nil {
		t.Fatal(err)
	}
	sig, err := base64.StdEncoding.DecodeString(fields["sig"].(string))
	if err != nil {
		t.Fatal(err)
	}
	delete(fields, "sig")
	// For these characters the standard encoder writes the canonical form.
	var payload bytes.Buffer
	encoder := json.NewEncoder(&payload)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fields); err != nil {
		t.Fatal(err)
	}
	if !ed25519.Verify(doorKey.Public().(ed25519.PublicKey), bytes.TrimSpace(payload.Bytes()), sig) {
		t.Errorf("the signature does not cover %s", &payload)
	}
}

func TestEnvelopeIsSignedOnceAnHour(t *testing.T) {
	c, start := build(t, studio), time.Unix(1_800_000_000, 0)
	// Ed25519 is deterministic, so only the memory shows a second signing.
	signings := map[*byte]bool{}
	for minute := range 180 {
		now := start.Add(time.Duration(minute) * time.Minute)
		envelope := c.Envelope(now)
		signings[&envelope[0]] = true
		if _, ts, err := wire.OpenCard(envelope); err != nil || ts > now.Unix() || now.Unix()-ts >= 3600 {
			t.Fatalf("at %d the envelope is dated %d (%v)", now.Unix(), ts, err)
		}
	}
	if len(signings) != 3 {
		t.Errorf("signed %d times in three hours", len(signings))
	}
	if bytes.Equal(c.Envelope(start), build(t, studio, hours).Envelope(start)) {
		t.Error("a changed card has the old envelope")
	}
}

func TestTheSignedCardFitsWhatVisitorsRead(t *testing.T) {
	now, skill := time.Unix(1_800_000_000, 0), hours
	skill.Description += strings.Repeat("x", 256<<10-len(build(t, studio, skill).Envelope(now)))
	if size := len(build(t, studio, skill).Envelope(now)); size != 256<<10 {
		t.Fatalf("the largest envelope has %d bytes", size)
	}
	skill.Description += "x"
	_, err := card.New(studio, doorKey, []card.Skill{skill})
	wantError(t, err, "262144", "shorten")
}
