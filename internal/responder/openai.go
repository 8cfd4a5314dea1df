package responder

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// OpenAI is the format of a chat completions endpoint. It keeps no history.
type OpenAI struct{ Model, System string }

// TellsRehearsal implements Format.
func (OpenAI) TellsRehearsal() bool { return false }

type chatMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type chatRequest struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
	Stream   bool          `json:"stream"`
}

type chatChoice struct {
	FinishReason string `json:"finish_reason"`
	Message      struct {
		Content   jsontext.Value   `json:"content"`
		Refusal   string           `json:"refusal"`
		ToolCalls []jsontext.Value `json:"tool_calls"`
	} `json:"message"`
	// A gateway reports here a provider that failed partway.
	Error jsontext.Value `json:"error"`
}

func (o OpenAI) ask(ctx context.Context, c *Client, k door.Knock) (door.Answer, error) {
	request := chatRequest{Model: o.Model}
	if o.System != "" {
		request.Messages = []chatMessage{{"system", o.System}}
	}
	request.Messages = append(request.Messages, chatMessage{"user", k.Text})
	body, err := json.Marshal(request)
	if err != nil {
		return door.Answer{}, err
	}
	res, err := c.post(ctx, body, nil)
	if err != nil {
		return door.Answer{}, err
	}
	var completion struct {
		Choices []chatChoice   `json:"choices"`
		Error   jsontext.Value `json:"error"`
	}
	if err := c.decode(res, "a chat completion", &completion); err != nil {
		return door.Answer{}, err
	}
	if err := c.reportedError(wire.Value(completion.Error)); err != nil {
		return door.Answer{}, err
	}
	if len(completion.Choices) == 0 {
		return door.Answer{}, errors.New("the responder's answer has no choices; check that its address ends in /chat/completions")
	}
	return completion.Choices[0].answer(c)
}

func (choice chatChoice) answer(c *Client) (door.Answer, error) {
	if err := c.reportedError(wire.Value(choice.Error)); err != nil {
		return door.Answer{}, err
	}
	text, refusal := choice.texts()
	switch reason := choice.FinishReason; {
	case reason == "length" || reason == "model_length":
		return door.Answer{}, errors.New("the model's answer was cut off (finish_reason length); raise the server's token limit, or ask for short answers in system")
	case reason == "content_filter" || reason == "error" || reason == "abort":
		return door.Answer{}, fmt.Errorf("the model's answer was stopped (finish_reason %s)", reason)
	case len(choice.Message.ToolCalls) > 0 || reason == "tool_calls" || reason == "function_call":
		// Any text beside the call announces work that nobody will do.
		return door.Answer{}, errors.New("the model asked for a tool call, and the door runs no tools; use an endpoint that runs its own")
	case !isBlank(refusal):
		return door.Answer{Text: refusal, Outcome: "unknown"}, nil
	case isBlank(text):
		return door.Answer{}, fmt.Errorf("the model's message has no text (finish_reason %s)", c.quote(reason))
	}
	return door.Answer{Text: text}, nil
}

// texts reads content as a string or as parts, of which reasoning is left out.
func (choice chatChoice) texts() (text, refusal string) {
	content := wire.Value(choice.Message.Content)
	if text, ok := content.Text(); ok {
		return text, choice.Message.Refusal
	}
	var texts, refusals strings.Builder
	parts, _ := content.Elements()
	for _, part := range parts {
		switch members, _ := part.Members(); {
		case members["type"].Is("text"), members["type"].Is("output_text"):
			piece, _ := members["text"].Text()
			texts.WriteString(piece)
		case members["type"].Is("refusal"):
			piece, _ := members["refusal"].Text()
			refusals.WriteString(piece)
		}
	}
	if refusals.Len() > 0 {
		return texts.String(), refusals.String()
	}
	return texts.String(), choice.Message.Refusal
}
