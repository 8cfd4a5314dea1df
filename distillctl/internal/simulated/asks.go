package simulated

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/caddyagententry/caddy-agent-entry/card"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/lex"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/menu"
)

// askingWords introduce a request for facts, and are not its subject.
var askingWords = strings.Fields("include please give tell say send provide state specify need needs must also would like us")

// Asks returns the facts in the bag that a skill asks for: those that a clause of
// its description is about, and those that an example gives as "label: value".
// A clause is about the facts it names if they make half of its content words, so
// "check the amount of money in an account" does not ask for an amount.
func Asks(skill card.Skill, bag []menu.Fact) []menu.Fact {
	labels := newLabels(bag)
	asked := map[string]bool{}
	for _, clause := range strings.FieldsFunc(skill.Description, endsClause) {
		var named []string
		var inLabels, others int
		for words := lex.Words(clause); len(words) > 0; {
			if l, ok := labels.find(func(l label) bool { return len(l.words) <= len(words) && slices.Equal(words[:len(l.words)], l.words) }); ok {
				named, inLabels, words = append(named, l.name), inLabels+len(l.words), words[len(l.words):]
				continue
			}
			if !lex.IsGrammar(words[0]) && !slices.Contains(askingWords, words[0]) {
				others++
			}
			words = words[1:]
		}
		for _, name := range named {
			asked[name] = asked[name] || inLabels >= others
		}
	}
	for _, example := range skill.Examples {
		parts := strings.Split(example, ":")
		for _, part := range parts[:len(parts)-1] {
			words := lex.Words(part[strings.LastIndexAny(part, "(;,.")+1:])
			if l, ok := labels.find(func(l label) bool {
				return len(l.words) <= len(words) && slices.Equal(words[len(words)-len(l.words):], l.words)
			}); ok {
				asked[l.name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(bag), func(fact menu.Fact) bool { return !asked[fact.Label] })
}

func endsClause(r rune) bool {
	return unicode.Is(unicode.Terminal_Punctuation, r) || r == '(' || r == ')' || r == '\n'
}

type label struct {
	name  string
	words []string
}

// labels has the longest first, so "recipient account type" is not "account type".
type labels []label

func newLabels(bag []menu.Fact) (all labels) {
	for _, fact := range bag {
		if words := lex.Words(fact.Label); len(words) > 0 {
			all = append(all, label{fact.Label, words})
		}
	}
	slices.SortStableFunc(all, func(a, b label) int { return cmp.Compare(len(b.words), len(a.words)) })
	return all
}

func (all labels) find(matches func(label) bool) (label, bool) {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i], true
	}
	return label{}, false
}
