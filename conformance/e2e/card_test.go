package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
)

type terms struct {
	Recipient string `json:"recipient"`
	Endpoint  string `json:"endpoint"`
	HowTo     string `json:"howTo"`
}

// ownersCard is the part of a card that the Caddyfile decides.
type ownersCard struct {
	Description string   `json:"description"`
	Version     string   `json:"version"`
	Domains     []string `json:"domains"`
	AgentEntry  struct {
		Prefer jsontext.Value `json:"prefer"`
	} `json:"agentEntry"`
	Schemes map[string]struct {
		Terms terms `json:"agentEntry"`
	} `json:"securitySchemes"`
}

func TestOptionsReachTheSignedCardAndAKeylessKnockGetsItsTerms(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL+`description "Portraits <&> prints"
		version 2.1
		prefer page:person card
		domains studio.example www.studio.example
		how_to https://studio.example/agents`, ""))
	door := c.Door(c.URL)

	card := decode[ownersCard](t, door.Card)
	if card.Description != "Portraits <&> prints" || card.Version != "2.1" ||
		!slices.Equal(card.Domains, []string{"studio.example", "www.studio.example"}) ||
		string(card.AgentEntry.Prefer) != `[{"kind":"page","when":"person"},"card"]` {
		t.Errorf("the card is %s", door.Card)
	}
	want := terms{Recipient: door.DID, Endpoint: c.URL + "/", HowTo: "https://studio.example/agents"}
	if got := card.Schemes["did-key-ed25519"].Terms; got != want {
		t.Errorf("the card's terms are %+v, want %+v", got, want)
	}

	res := send(t, c, http.MethodPost, c.URL, bodyOf(t, visitor.Unsigned("hello")))
	refusal := decode[struct {
		Error struct {
			Data struct {
				Accepts []terms `json:"accepts"`
			} `json:"data"`
		} `json:"error"`
	}](t, res.Body)
	if !slices.Equal(refusal.Error.Data.Accepts, []terms{want}) {
		t.Errorf("a keyless knock got %s", res.Body)
	}
}
