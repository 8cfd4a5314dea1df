package construct

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/caddyagententry/caddy-agent-entry/card"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/evidence"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/lex"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/menu"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/proposal"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/vocabulary"
)

const (
	maxTags           = 12
	maxStrangersWords = 8 // of one skill
)

// usage counts the visitors who use each word.
type usage struct {
	skills map[string]*counts // by the label of the skill's id
	all    *counts
}

type counts struct {
	requests     int
	words, stems map[string]int
}

func newCounts() *counts { return &counts{words: map[string]int{}, stems: map[string]int{}} }

func newUsage(e evidence.Evidence) usage {
	u := usage{map[string]*counts{}, newCounts()}
	stemOf := map[string]string{}
	count := func(requests []evidence.Request) *counts {
		c := newCounts()
		for _, r := range requests {
			var stems []string
			for _, word := range distinct(lex.Words(menu.Opener(r.Text))) {
				if stemOf[word] == "" {
					stemOf[word] = lex.Stem(word)
				}
				stems = append(stems, stemOf[word])
			}
			for _, word := range distinct(lex.Keywords(menu.Opener(r.Text))) {
				c.words[word]++
			}
			for _, stem := range distinct(stems) {
				c.stems[stem]++
				u.all.stems[stem]++
			}
		}
		c.requests, u.all.requests = len(requests), u.all.requests+len(requests)
		return c
	}
	count(e.Unmet)
	for _, skill := range e.Skills {
		u.skills[lex.Label(skill.Name)] = count(skill.Requests)
	}
	return u
}

func distinct(words []string) []string {
	slices.Sort(words)
	return slices.Compact(words)
}

func (u usage) of(skill string) *counts { return u.skills[lex.Label(skill)] }

// using counts the visitors who use a term, in any of its forms.
func (c *counts) using(term string) int {
	n := c.requests
	for _, word := range lex.Words(term) {
		n = min(n, c.stems[lex.Stem(word)])
	}
	return n
}

// apartness is how much a term sets a skill apart: the share of its visitors who
// use it, times the log of how much more they do so than all the others. It is
// positive from half as much again.
func (u usage) apartness(c *counts, term string) float64 {
	inside := c.using(term)
	if inside < evidence.Quorum {
		return 0
	}
	share := float64(inside) / float64(c.requests)
	elsewhere := float64(max(u.all.using(term)-inside, 0)) / float64(max(u.all.requests-c.requests, 1))
	return share * math.Log((share+0.01)/(1.5*elsewhere+0.01))
}

// tags adds to a skill's own tags the allowed words that set it apart.
func (u usage) tags(skill card.Skill, allowed vocabulary.Vocabulary) []string {
	c, scores := u.of(skill.ID), map[string]float64{}
	for _, term := range allowed.Subjects() {
		if score := u.apartness(c, term); score > 0 {
			scores[term] = score
		}
	}
	tags, have := slices.Clone(skill.Tags), map[string]bool{}
	stems := func(term string) string { return strings.Join(lex.Topics(term), " ") }
	for _, tag := range tags {
		have[stems(tag)] = true
	}
	// Of the forms of one word, the one that visitors use most comes first.
	for _, term := range slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(c.words[b], c.words[a]), cmp.Compare(a, b))
	}) {
		if len(tags) < maxTags && !have[stems(term)] {
			tags, have[stems(term)] = append(tags, term), true
		}
	}
	return tags
}

// strangersWords returns the words that would help a skill if the owner allowed them.
func (u usage) strangersWords(skill string, allowed vocabulary.Vocabulary) (words []proposal.Word) {
	c := u.of(skill)
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }
	for word, visitors := range c.words {
		if visitors >= max(evidence.Quorum, c.requests/50) && !allowed.Covers(word) && !vocabulary.IsGlue(word) &&
			utf8.RuneCountInString(word) <= 30 && !strings.ContainsFunc(word, notLetter) && u.apartness(c, word) > 0 {
			words = append(words, proposal.Word{Word: word, Skill: skill, Visitors: visitors})
		}
	}
	slices.SortFunc(words, func(a, b proposal.Word) int {
		return cmp.Or(cmp.Compare(b.Visitors, a.Visitors), cmp.Compare(a.Word, b.Word))
	})
	return words[:min(len(words), maxStrangersWords)]
}
