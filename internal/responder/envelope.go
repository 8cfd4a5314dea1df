package responder

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// Envelope is the door's own format: all that is known about a knock, as JSON.
type Envelope struct {
	// Name is the door's name.
	Name string
	// OnPlainText, if set, is called when an answer is text/plain.
	OnPlainText func()
}

type envelope struct {
	Text         string  `json:"text"`
	Verified     bool    `json:"verified"`
	PeerDID      *string `json:"peer_did"`
	OwnerDID     *string `json:"owner_did"`
	Account      *string `json:"account"`
	FirstContact bool    `json:"first_contact"`
	ContextID    *string `json:"context_id"`
	Conversation string  `json:"conversation"`
	MessageID    string  `json:"msg_id"`
	ReplyTo      *string `json:"reply_to"`
	WireTS       *int64  `json:"wire_ts"`
	ToDID        string  `json:"to_did"`
	ToAgent      string  `json:"to_agent"`
	WBADID       *string `json:"wba_did"`
	Rehearsal    bool    `json:"rehearsal"`
}

func orNull[T comparable](v *T) *T {
	if *v == *new(T) {
		return nil
	}
	return v
}

func (e Envelope) ask(ctx context.Context, c *Client, k door.Knock) (door.Answer, error) {
	body, err := json.Marshal(&envelope{
		Text: k.Text, Verified: k.Verified, PeerDID: orNull(&k.PeerDID), OwnerDID: orNull(&k.OwnerDID), Account: orNull(&k.Account),
		FirstContact: k.FirstContact, ContextID: k.ContextID, Conversation: k.Conversation, MessageID: k.MessageID,
		ReplyTo: orNull(&k.ReplyTo), WireTS: orNull(&k.Timestamp), ToDID: c.cfg.DoorDID, ToAgent: e.Name, WBADID: orNull(&k.WBADID), Rehearsal: k.Rehearsal,
	})
	if err != nil {
		return door.Answer{}, err
	}
	res, err := c.post(ctx, body)
	switch {
	case err != nil:
		return door.Answer{}, err
	case res.isJSON():
		return parseAnswer(res.body)
	case res.media != "text/plain":
		return door.Answer{}, fmt.Errorf("the responder answered with Content-Type %.80q; it must be application/json or text/plain, and an HTML page is never signed", res.media)
	}
	if e.OnPlainText != nil {
		e.OnPlainText()
	}
	return door.Answer{Text: string(res.body)}, nil
}

func parseAnswer(body []byte) (door.Answer, error) {
	var fields struct {
		Text    string         `json:"text"`
		Outcome jsontext.Value `json:"outcome"`
		Skill   jsontext.Value `json:"skill"`
		Missing jsontext.Value `json:"missing"`
	}
	if err := json.Unmarshal(body, &fields); err != nil {
		return door.Answer{}, fmt.Errorf(`the responder's answer is not a JSON object like {"text": "..."}: %w`, err)
	}
	if strings.TrimSpace(fields.Text) == "" {
		return door.Answer{}, fmt.Errorf(`the responder's JSON has an empty or no "text"`)
	}
	answer := door.Answer{Text: fields.Text, Outcome: label(wire.Value(fields.Outcome)), Skill: label(wire.Value(fields.Skill))}
	if missing := wire.Value(fields.Missing); !missing.IsNull() {
		names, isArray := missing.Elements()
		if !isArray {
			names = []wire.Value{missing}
		}
		for _, name := range names {
			answer.Missing = append(answer.Missing, label(name))
		}
	}
	return answer, nil
}

// label turns a value of the wrong type into text that is no valid label, so
// the door drops it with a warning and still sends the answer.
func label(v wire.Value) string {
	if text, ok := v.Text(); ok || v.IsNull() {
		return text
	}
	return "(" + string(v) + ")"
}
