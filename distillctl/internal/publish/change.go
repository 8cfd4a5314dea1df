package publish

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/caddyagententry/caddy-agent-entry/card"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/menu"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/term"
)

// A Change is the difference that a person is asked to approve.
type Change struct {
	Added   []card.Skill `json:"added,omitempty"`
	Updated []Update     `json:"updated,omitempty"`
	Removed []card.Skill `json:"removed,omitempty"`
	// Accepted are the skills whose review mark goes.
	Accepted  []card.Skill `json:"accepted,omitempty"`
	Reordered bool         `json:"reordered,omitzero"`
	// Repairs is true if the change replaces a skills file that does not parse.
	Repairs bool `json:"repairs,omitzero"`
	// Returning are the ids of the added skills that a person once took off.
	Returning []string `json:"returning,omitempty"`
	// HowToOnly is true if SKILL.md changes and the menu does not.
	HowToOnly bool `json:"how_to_only,omitzero"`
	// HowToEdits are the lines of a proposal's SKILL.md that its menu does not give,
	// and HowToDropped those of the published one that go. If HowToOnly is true,
	// they are all the lines that come and go.
	HowToEdits   []string `json:"how_to_edits,omitempty"`
	HowToDropped []string `json:"how_to_dropped,omitempty"`
	// Unvouched are the names that are neither on the card nor in distill.yaml.
	Unvouched []string    `json:"unvouched,omitempty"`
	Redacted  []Redaction `json:"redacted,omitempty"`
}

// An Update is one skill before and after.
type Update struct {
	Before card.Skill `json:"before"`
	After  card.Skill `json:"after"`
}

// Empty reports whether the change would leave all as it is.
func (c Change) Empty() bool {
	return len(c.Added)+len(c.Updated)+len(c.Removed)+len(c.Accepted) == 0 && !c.Reordered && !c.Repairs && !c.HowToOnly
}

func (c *Change) compare(before, after []card.Skill) {
	var oldOrder, newOrder []string
	for _, skill := range after {
		old, ok := menu.Find(before, skill.ID)
		if !ok {
			c.Added = append(c.Added, skill)
			continue
		}
		if newOrder = append(newOrder, skill.ID); !slices.Equal(lines(old), lines(skill)) {
			c.Updated = append(c.Updated, Update{old, skill})
		}
	}
	for _, skill := range before {
		if _, ok := menu.Find(after, skill.ID); ok {
			oldOrder = append(oldOrder, skill.ID)
		} else {
			c.Removed = append(c.Removed, skill)
		}
	}
	c.Reordered = !slices.Equal(oldOrder, newOrder)
}

func (c Change) ids() (added, updated, removed []string) {
	id := func(skill card.Skill) string { return new(redactor).text(skill.ID, "") }
	for _, skill := range c.Added {
		added = append(added, id(skill))
	}
	for _, update := range c.Updated {
		updated = append(updated, id(update.After))
	}
	for _, skill := range c.Removed {
		removed = append(removed, id(skill))
	}
	return added, updated, removed
}

// needsPerson is the approval table. It returns what to say if no person is there,
// or "" if none is needed.
func (c Change) needsPerson(trusted bool) string {
	const always = " needs a person's approval, even with --trusted; run the command in a terminal"
	switch {
	case len(c.Removed) > 0:
		return "removing a skill" + always
	case c.Repairs:
		return "replacing a broken skills file" + always
	case len(c.Returning) > 0:
		return "adding back a skill that a person took off (" + strings.Join(quoted(c.Returning), ", ") + ")" + always +
			". To stop it being proposed, put " + Exclusion(c.Returning) + " in distill.yaml"
	case c.HowToOnly:
		return "changing only SKILL.md" + always
	case len(c.Accepted) > 0:
		return "accepting a skill" + always
	case len(c.Unvouched) > 0:
		return "a name that you have not written (" + strings.Join(c.Unvouched, ", ") + ")" + always + ", or put the name in distill.yaml"
	case !trusted:
		return "the change needs approval and there is no terminal to ask on; run the command in a terminal, or add --trusted"
	}
	return ""
}

// Exclusion is the line of distill.yaml that keeps skills from being proposed.
func Exclusion(ids []string) string {
	var entries []string
	for _, id := range ids {
		entries = append(entries, id+": {exclude: true}")
	}
	return "`skills: {" + strings.Join(entries, ", ") + "}`"
}

func quoted(texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, term.Quote(text))
	}
	return all
}

// lines spells out all of a skill but its id.
func lines(skill card.Skill) []string {
	all := []string{"name: " + term.Quote(skill.Name), "description: " + term.Quote(skill.Description)}
	list := func(label string, values []string) {
		if len(values) > 0 {
			all = append(all, fmt.Sprintf("%s: %q", label, values))
		}
	}
	list("tags", skill.Tags)
	for _, example := range skill.Examples {
		all = append(all, "example: "+term.Quote(example))
	}
	list("inputModes", skill.InputModes)
	list("outputModes", skill.OutputModes)
	return all
}

// Write shows the change apart from its redactions, with all of a menu's text quoted.
func (c Change) Write(w io.Writer) {
	for _, skill := range c.Added {
		writeLines(w, "Add", skill.ID, nil, lines(skill))
	}
	for _, update := range c.Updated {
		writeLines(w, "Update", update.After.ID, lines(update.Before), lines(update.After))
	}
	for _, skill := range c.Removed {
		writeLines(w, "Remove", skill.ID, lines(skill), nil)
	}
	for _, skill := range c.Accepted {
		writeLines(w, "Accept", skill.ID, lines(skill), lines(skill))
	}
	if c.HowToOnly || len(c.HowToEdits)+len(c.HowToDropped) > 0 {
		writeLines(w, "Hand edits in", "SKILL.md", c.HowToDropped, c.HowToEdits)
	}
	if len(c.Returning) > 0 {
		fmt.Fprintf(w, "A person took these off the menu before: %s.\n", strings.Join(quoted(c.Returning), ", "))
	}
	if c.Reordered {
		fmt.Fprintln(w, "The order of the skills changes.")
	}
	if c.Repairs {
		fmt.Fprintln(w, "This replaces a broken skills file. The history folder keeps a copy of it.")
	}
	if len(c.Unvouched) > 0 {
		fmt.Fprintf(w, "Not on your card or in distill.yaml, so a visitor may have chosen them: %s.\n", strings.Join(c.Unvouched, ", "))
	}
}

func writeLines(w io.Writer, verb, id string, before, after []string) {
	fmt.Fprintln(w, verb, term.Quote(id))
	for _, line := range before {
		if !slices.Contains(after, line) {
			fmt.Fprintln(w, "  -", line)
		}
	}
	for _, line := range after {
		if slices.Contains(before, line) {
			fmt.Fprintln(w, "   ", line)
		} else {
			fmt.Fprintln(w, "  +", line)
		}
	}
}
