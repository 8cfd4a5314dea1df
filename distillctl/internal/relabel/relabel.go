// Package relabel finds out by rehearsal what a trace does not say: the reply to a
// request that was logged without one, and the skill behind a reply that only asks
// for a field. What it hears is kept, so that each request is paid for once.
package relabel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/evidence"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/lex"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/measure"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/menu"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/settings"
	"github.com/caddyagententry/caddy-agent-entry/internal/textfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
	"github.com/caddyagententry/caddy-agent-entry/observer"
)

// File is the name, in the trace directory, of what has been heard.
const File = "rehearsed.json"

const (
	version = 1
	// maxRequests is several times what it takes to make and measure a menu.
	maxRequests = 1000
	maxTurns    = 6
	maxFile     = 64 << 20
)

// A Labeller labels rows by the responder's report, the owner's rules and what
// rehearsals have heard.
type Labeller struct {
	path  string
	owner settings.Settings
	heard map[string]entry // by the hash of the request
	used  map[string]bool
	// Matches counts the replies that each rule has matched.
	Matches []int
}

type stored struct {
	V     int              `json:"v"`
	Heard map[string]entry `json:"heard"`
}

// An entry holds replies and not their labels, so that new rules apply to it.
type entry struct {
	// First answers the request as it was, and Completed the request with the
	// fields that it was asked for.
	First     *reply `json:"first,omitzero"`
	Completed *reply `json:"completed,omitzero"`
}

type reply struct {
	Text           string `json:"text"`
	settings.Label        // as the responder gave it
}

// Open reads what has been heard in a trace directory.
func Open(dir string, owner settings.Settings) (*Labeller, error) {
	l := &Labeller{path: filepath.Join(dir, File), owner: owner, heard: map[string]entry{}, used: map[string]bool{}, Matches: make([]int, len(owner.Replies))}
	data, err := textfile.Read(l.path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return nil, err
	}
	var s stored
	if err = json.Unmarshal(data, &s); s.V > version {
		return nil, fmt.Errorf("%s has version %d, from a newer release; upgrade distillctl", l.path, s.V)
	} else if err != nil {
		return nil, fmt.Errorf("%s is damaged; delete it, and the next rehearsal makes it again: %w", l.path, err)
	}
	maps.Copy(l.heard, s.Heard)
	return l, nil
}

// Label returns a row's label. A row with no reply is given the one that was heard.
func (l *Labeller) Label(row *observer.Row) settings.Label {
	given := settings.Label{Outcome: row.ResponderTag, Skill: row.Skill, Missing: row.Missing}
	var e entry
	if len(l.heard) > 0 && row.Text != "" && row.Skill == "" && row.RefuseCode == 0 {
		var known bool
		key := menu.HashBytes([]byte(row.Text))
		if e, known = l.heard[key]; known {
			l.used[key] = true
		}
	}
	if row.Reply == "" && given.Outcome == "" && e.First != nil {
		row.Reply, given = e.First.Text, e.First.Label
	}
	label := l.apply(reply{row.Reply, given})
	if lacksSkill(label) && e.Completed != nil {
		label.Skill = l.apply(*e.Completed).Skill
	}
	return label
}

func (l *Labeller) apply(r reply) settings.Label {
	return l.owner.Replies.Apply(r.Text, r.Label, func(rule int) { l.Matches[rule]++ })
}

func lacksSkill(label settings.Label) bool {
	return label.Outcome == wire.MissingField && label.Skill == ""
}

// An Asker rehearses one text.
type Asker func(ctx context.Context, text string) (measure.Answer, error)

// Learn rehearses unlabelled requests for as long as more reports true, and saves
// what it hears. It returns how many requests it learnt something of. Call it after
// Label has seen every row: requests that are no longer in the traces are forgotten.
func (l *Labeller) Learn(ctx context.Context, requests []evidence.Request, ask Asker, more func() bool) (learnt int, err error) {
	had := len(l.heard)
	maps.DeleteFunc(l.heard, func(key string, _ entry) bool { return !l.used[key] })
	forgot := had > len(l.heard)
	for _, r := range requests {
		key := menu.HashBytes([]byte(r.Text))
		before, known := l.heard[key]
		if err != nil || !more() || !known && len(l.heard) >= maxRequests {
			continue
		}
		var after entry
		if after, err = l.hear(ctx, r, before, ask); after != before {
			l.heard[key], l.used[key] = after, true
			learnt++
		}
	}
	if learnt == 0 && !forgot {
		return 0, err
	}
	data, saveErr := json.Marshal(stored{version, l.heard}, json.Deterministic(true), jsontext.WithIndent("  "))
	if saveErr == nil {
		saveErr = textfile.Replace(l.path, append(data, '\n'), 0o600)
	}
	return learnt, errors.Join(err, saveErr)
}

func (l *Labeller) hear(ctx context.Context, r evidence.Request, e entry, ask Asker) (entry, error) {
	label := r.Label
	if r.Reply == "" && label.Outcome == "" && e.First == nil {
		answer, err := ask(ctx, r.Text)
		if err != nil || answer.Refused {
			return e, err
		}
		e.First, label = heardFrom(answer), answer.Label
	}
	var facts []menu.Fact
	for turn := 0; turn < maxTurns && lacksSkill(label) && e.Completed == nil; turn++ {
		given := len(facts)
		if facts = l.withSamples(facts, label.Missing); len(facts) == given {
			break
		}
		answer, err := ask(ctx, menu.Example(r.Text, facts))
		if err != nil || answer.Refused {
			return e, err
		}
		if label = answer.Label; !lacksSkill(label) {
			e.Completed = heardFrom(answer)
		}
	}
	return e, nil
}

func heardFrom(answer measure.Answer) *reply {
	return &reply{evidence.Clip(answer.Reply), answer.Given}
}

func (l *Labeller) withSamples(facts []menu.Fact, fields []string) []menu.Fact {
	for _, field := range fields {
		label := lex.Label(field)
		if values := l.owner.Samples[label]; len(values) > 0 && !slices.Contains(menu.Labels(facts), label) {
			facts = append(facts, menu.Fact{Label: label, Value: values[0]})
		}
	}
	return facts
}
