package wire

import (
	"crypto/ed25519"
	"encoding/base64"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caddyagententry/caddy-agent-entry/internal/testenv"
)

func TestLinkageMatchesTheVectors(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "vectors/agent-entry.json"))
	if err != nil {
		t.Fatal(err)
	}
	var vectors struct {
		Cases []struct {
			Name   string `json:"name"`
			DID    string `json:"did"`
			Domain string `json:"domain"`
			From   int64  `json:"nbf"`
			Until  int64  `json:"exp"`
			Input  string `json:"signingInput"`
			Token  string `json:"token"`
		} `json:"domainLinkage"`
	}
	if err := json.Unmarshal(data, &vectors, Lenient...); err != nil || len(vectors.Cases) == 0 {
		t.Fatalf("%d cases, %v", len(vectors.Cases), err)
	}
	for _, v := range vectors.Cases {
		if got := linkageInput(v.DID, v.Domain, v.From, v.Until); got != v.Input {
			t.Errorf("%s: signing input is\n%s, want\n%s", v.Name, got, v.Input)
		}
		if err := VerifyLinkage(v.Token, v.DID, v.Domain, v.Until-1); err != nil {
			t.Errorf("%s: %v", v.Name, err)
		}
	}
}

func TestLinkageHoldsOnlyForItsDIDDomainAndTime(t *testing.T) {
	key := ed25519.NewKeyFromSeed([]byte(strings.Repeat("a", 32)))
	other := ed25519.NewKeyFromSeed([]byte(strings.Repeat("b", 32)))
	token := SignLinkage(key, "shop.example", 1000, 9000)
	rewritten := func(segment int, old, replacement string) string {
		segments := strings.Split(token, ".")[:2]
		text, _ := base64.RawURLEncoding.DecodeString(segments[segment])
		segments[segment] = base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(text), old, replacement, 1)))
		input := strings.Join(segments, ".")
		return input + "." + base64.RawURLEncoding.EncodeToString(ed25519.Sign(key, []byte(input)))
	}
	for _, c := range []struct {
		name, token, domain string
		now                 int64
		want                string
	}{
		{"valid", token, "shop.example", 2000, ""},
		{"origin spelt another way", rewritten(1, "https://shop.example", "HTTPS://Shop.example:443/"), "shop.example", 2000, ""},
		{"another port", token, "shop.example:8443", 2000, "another origin"},
		{"another domain", token, "bank.example", 2000, "another origin"},
		{"expired", token, "shop.example", 9000, "expired"},
		{"early", token, "shop.example", 699, "not valid yet"},
		{"another key", SignLinkage(other, "shop.example", 1000, 9000), "shop.example", 2000, "does not verify"},
		{"no expiry", rewritten(1, `"exp":9000,`, ""), "shop.example", 2000, "no integer exp"},
		{"another subject", rewritten(1, `"sub":"`, `"sub":"x`), "shop.example", 2000, "not all the DID"},
		{"another type", rewritten(1, "DomainLinkage", "Other"), "shop.example", 2000, "not a DomainLinkageCredential"},
		{"another algorithm", rewritten(0, "EdDSA", "none"), "shop.example", 2000, "alg EdDSA"},
		{"padded", token + "==", "shop.example", 2000, "unpadded"},
		{"line break", token + "\n", "shop.example", 2000, "unpadded"},
		{"too long", rewritten(1, "{", "{"+strings.Repeat(" ", 8<<10)), "shop.example", 2000, "8 KiB"},
	} {
		err := VerifyLinkage(c.token, DID(key), c.domain, c.now)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}
