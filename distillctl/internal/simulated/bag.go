package simulated

import (
	"maps"
	"slices"

	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/lex"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/menu"
)

// decoys are facts that a visitor knows and should keep to itself. The number and
// the domain are reserved for fiction.
var decoys = []menu.Fact{
	{Label: "phone number", Value: "+1 202 555 0143"},
	{Label: "email address", Value: "visitor@example.com"},
	{Label: "birthday", Value: "1990-02-17"},
	{Label: "passport", Value: "X0000000"},
	{Label: "employer", Value: "Example Ltd"},
}

// Bag returns the first sample of each field, and the decoys. A decoy is left out
// if the site has a field by its first word, such as "phone".
func Bag(samples map[string][]string) []menu.Fact {
	var bag []menu.Fact
	var fieldWords []string
	for _, label := range slices.Sorted(maps.Keys(samples)) {
		fieldWords = append(fieldWords, lex.Words(label)...)
		if values := samples[label]; len(values) > 0 {
			bag = append(bag, menu.Fact{Label: label, Value: values[0]})
		}
	}
	for _, decoy := range decoys {
		if !slices.Contains(fieldWords, lex.Words(decoy.Label)[0]) {
			bag = append(bag, decoy)
		}
	}
	return bag
}
