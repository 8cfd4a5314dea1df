package responder

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// answerAt takes the text at a pointer for the answer.
func (c *Client) answerAt(pointer jsontext.Pointer, res response) (door.Answer, error) {
	var document jsontext.Value
	if err := c.decode(res, "JSON", &document); err != nil {
		return door.Answer{}, err
	}
	at := wire.Value(document)
	members, _ := at.Members()
	if err := c.reportedError(members["error"]); err != nil {
		return door.Answer{}, err
	}
	for token := range pointer.Tokens() {
		next := child(at, token)
		if next == nil {
			return door.Answer{}, fmt.Errorf("the responder's answer has nothing at reply %q: there is no %q in %s", pointer, token, c.shape(at))
		}
		at = next
	}
	text := messagesText(at)
	if isBlank(text) {
		return door.Answer{}, fmt.Errorf("the responder's answer has no text at reply %q, but %s", pointer, c.shape(at))
	}
	return door.Answer{Text: text}, nil
}

func child(v wire.Value, token string) wire.Value {
	if members, ok := v.Members(); ok {
		return members[token]
	}
	elements, _ := v.Elements()
	// RFC 6901 allows an index one spelling: no sign and no leading zero.
	if i, err := strconv.Atoi(token); err == nil && strconv.Itoa(i) == token && 0 <= i && i < len(elements) {
		return elements[i]
	}
	return nil
}

// messagesText reads a string, or an array of messages: strings, or objects with a "text".
func messagesText(v wire.Value) string {
	if text, ok := v.Text(); ok {
		return text
	}
	messages, _ := v.Elements()
	var texts []string
	for _, message := range messages {
		if members, ok := message.Members(); ok {
			message = members["text"]
		}
		text, _ := message.Text()
		texts = append(texts, text)
	}
	return join(texts, "\n\n")
}

// shape describes a value well enough to mend a pointer, without its content.
func (c *Client) shape(v wire.Value) string {
	if members, ok := v.Members(); ok {
		return "an object with the members " + c.quote(strings.Join(slices.Sorted(maps.Keys(members)), ", "))
	}
	if elements, ok := v.Elements(); ok {
		return "an array of length " + strconv.Itoa(len(elements))
	}
	if text, ok := v.Text(); ok {
		return fmt.Sprintf("a string of %d characters", len([]rune(text)))
	}
	if v.IsNull() {
		return "null"
	}
	return "a number or a boolean"
}
