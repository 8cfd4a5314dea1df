package construct

import (
	"context"
	"slices"

	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/lex"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/menu"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/proposal"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/settings"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// maxDiscovered bounds the fields that rehearsal adds to one skill.
const maxDiscovered = 10

// rehearseFields asks the responder itself which fields a skill needs, where the
// traces cannot say.
func (b *builder) rehearseFields(ctx context.Context, claim *proposal.Claim, openers []opener) error {
	if b.Rehearse == nil {
		return nil
	}
	// An example that the owner wrote whole may hold the very value in question.
	bare := slices.DeleteFunc(slices.Clone(openers), func(o opener) bool { return o.whole })
	if err := b.discover(ctx, claim, bare[0].text); err != nil {
		return err
	}
	return b.retire(ctx, claim, bare)
}

// discover adds the fields that the skill asks for once it has the known ones. A
// responder that asks for one at a time shows most visitors only its first.
func (b *builder) discover(ctx context.Context, claim *proposal.Claim, opener string) error {
	for range maxDiscovered {
		facts, lacking := b.samples(claim.Fields, 0)
		if len(lacking) > 0 {
			return nil
		}
		answer, err := b.Rehearse(ctx, menu.Example(opener, facts))
		if err != nil || answer.Outcome != wire.MissingField || lex.Label(answer.Skill) != lex.Label(claim.ID) {
			return err
		}
		i := slices.IndexFunc(answer.Missing, func(name string) bool { return wire.IsName(name) && find(claim.Fields, lex.Label(name)) < 0 })
		if i < 0 {
			return nil
		}
		claim.Fields = append(claim.Fields, proposal.Field{Name: answer.Missing[i], Rehearsed: true})
		claim.Retired = slices.DeleteFunc(claim.Retired, func(f proposal.Field) bool { return lex.Label(f.Name) == lex.Label(answer.Missing[i]) })
	}
	return nil
}

// retire drops a field that the responder's own labels in today's traces did not
// establish, if the skill neither asks for it nor fails without it.
func (b *builder) retire(ctx context.Context, claim *proposal.Claim, openers []opener) error {
	doubtful := slices.DeleteFunc(slices.Clone(claim.Fields), func(f proposal.Field) bool { return !f.Carried && !f.Rehearsed && !b.isFromRule(f) })
	if len(doubtful) == 0 {
		return nil
	}
	opener, err := b.reaching(ctx, *claim, openers)
	if opener == "" {
		return err
	}
	asked, err := b.Rehearse(ctx, opener)
	if err != nil {
		return err
	}
	for _, field := range doubtful {
		if slices.ContainsFunc(asked.Missing, func(name string) bool { return lex.Label(name) == lex.Label(field.Name) }) {
			continue
		}
		rest := slices.DeleteFunc(slices.Clone(claim.Fields), func(f proposal.Field) bool { return f.Name == field.Name })
		facts, _ := b.samples(rest, 0)
		answer, err := b.Rehearse(ctx, menu.Example(opener, facts))
		if err != nil {
			return err
		}
		if answer.AnsweredBy(claim.ID) {
			claim.Fields, claim.Retired = rest, append(claim.Retired, field)
		}
	}
	return nil
}

// reaching returns the first opener that the skill answers when it is given every
// field, or "". One from a request that a rule mislabelled reaches another skill.
func (b *builder) reaching(ctx context.Context, claim proposal.Claim, openers []opener) (string, error) {
	facts, _ := b.samples(claim.Fields, 0)
	for _, o := range openers {
		answer, err := b.Rehearse(ctx, menu.Example(o.text, facts))
		if err != nil {
			return "", err
		}
		if answer.AnsweredBy(claim.ID) {
			return o.text, nil
		}
	}
	return "", nil
}

// isFromRule reports whether a replies rule names a field. Such a rule may have
// given the question to the wrong skill.
func (b *builder) isFromRule(field proposal.Field) bool {
	return slices.ContainsFunc(b.Owner.Replies, func(rule settings.Rule) bool { return slices.Contains(rule.Missing, field.Name) })
}
