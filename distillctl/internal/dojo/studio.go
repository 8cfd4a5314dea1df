package dojo

import (
	"context"
	"regexp"

	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// Name is the studio's name.
const Name = "Example Studio"

// Settings is the studio owner's distill.yaml.
const Settings = `samples:
  day: Saturday
skills:
  book-shoot:
    description: Book a photo shoot, such as a portrait, a headshot or a family session.
  prices:
    description: What a session and prints cost.
`

// Studio is a responder that books a shoot only when it is told the day.
type Studio struct{}

var (
	asksPrice   = regexp.MustCompile(`(?i)\b(price|prices|cost|much)\b`)
	asksShoot   = regexp.MustCompile(`(?i)\b(shoot|portrait|headshot|session)\b`)
	asksWedding = regexp.MustCompile(`(?i)\bwedding\b`)
	namesDay    = regexp.MustCompile(`(?i)\b(mon|tues|wednes|thurs|fri|satur|sun)day\b`)
)

// Respond implements door.Responder.
func (Studio) Respond(_ context.Context, k door.Knock) (door.Answer, error) {
	switch {
	case asksWedding.MatchString(k.Text):
		return door.Answer{Text: "A person will write to you about weddings.", Outcome: wire.Handoff}, nil
	case asksPrice.MatchString(k.Text):
		return door.Answer{Text: "A session costs 90 euros, with ten prints.", Outcome: wire.Answered, Skill: "prices"}, nil
	case !asksShoot.MatchString(k.Text):
		return door.Answer{Text: "Sorry, we did not understand.", Outcome: wire.Unknown}, nil
	case !namesDay.MatchString(k.Text):
		return door.Answer{Text: "Which day would suit you?", Outcome: wire.MissingField, Skill: "book-shoot", Missing: []string{"day"}}, nil
	}
	return door.Answer{Text: "Booked for " + namesDay.FindString(k.Text) + ".", Outcome: wire.Answered, Skill: "book-shoot"}, nil
}
