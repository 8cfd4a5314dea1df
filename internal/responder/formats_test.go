package responder_test

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/responder"
)

func replyAt(pointer jsontext.Pointer) responder.Format { return responder.Envelope{Reply: &pointer} }

func choice(members string) string { return `{"error":null,"choices":[{` + members + `}]}` }

func task(state, rest string) string {
	return `{"result":{"id":"t1","status":{"state":"` + state + `","message":{"parts":[{"text":"Status"}]}}` + rest + `}}`
}

var (
	openAI = responder.OpenAI{Model: "m"}
	agent  = responder.A2A{Version: "0.3", Threads: new(responder.Threads)}
)

func respond(t *testing.T, format responder.Format, handler http.HandlerFunc) (door.Answer, error) {
	cfg := serve(t, handler)
	cfg.Format, cfg.Header, cfg.Secrets = format, http.Header{"X-Key": {"Token sk-hunter3"}}, []string{"hunter4"}
	return responder.New(cfg).Respond(t.Context(), door.Knock{Text: "Hello", Conversation: "c"})
}

func TestEachFormatFindsTheTextInItsAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		format              responder.Format
		body, text, outcome string
	}{
		"content":            {openAI, choice(`"finish_reason":null,"message":{"content":"Yes","refusal":null,"tool_calls":[]}`), "Yes", ""},
		"content parts":      {openAI, choice(`"message":{"content":[{"type":"reasoning","text":"hm"},{"type":"text","text":"Y"},{"type":"text","text":"es"}]}`), "Yes", ""},
		"refusal":            {openAI, choice(`"message":{"content":null,"refusal":"No"}`), "No", "unknown"},
		"refusal part":       {openAI, choice(`"message":{"content":[{"type":"refusal","refusal":"No"}]}`), "No", "unknown"},
		"escaped pointer":    {replyAt("/a~1b/1/~0"), `{"error":false,"a/b":[0,{"~":"Yes"}]}`, "Yes", ""},
		"array of messages":  {replyAt(""), `[{"text":"One"},{"image":"x"},"Two"]`, "One\n\nTwo", ""},
		"a note beside text": {responder.Envelope{}, `{"text":"Sold out","error":"sold_out"}`, "Sold out", ""},
		"message":            {agent, `{"result":{"parts":[{"text":"One"},{"data":{}},{"text":"Two"}]}}`, "One\nTwo", ""},
		"artifacts":          {agent, task("completed", `,"artifacts":[{"parts":[{"text":"Y"},{"text":" "},{"text":"es"}]}]`), "Y es\n\nStatus", ""},
		"repeated status":    {agent, task("completed", `,"artifacts":[{"parts":[{"text":"Status"}]}]`), "Status", ""},
		"question":           {agent, task("TASK_STATE_INPUT_REQUIRED", ""), "Status", "missing_field"},
	} {
		got, err := respond(t, c.format, answering(200, "application/json", c.body))
		if err != nil || got.Text != c.text || got.Outcome != c.outcome {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAnAnswerWithNoUsableTextFailsWithItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		format      responder.Format
		body, cause string
	}{
		"null content":     {openAI, choice(`"finish_reason":"stop","message":{"content":null}`), "no text"},
		"length":           {openAI, choice(`"finish_reason":"length","message":{"content":"It costs 1"}`), "cut off"},
		"filter":           {openAI, choice(`"finish_reason":"content_filter","message":{"content":"So"}`), "content_filter"},
		"tool call":        {openAI, choice(`"message":{"content":"Booking now","tool_calls":[{}]}`), "tool call"},
		"no choices":       {openAI, `{"choices":[]}`, "no choices"},
		"error":            {openAI, `{"error":{"message":"quota"}}`, `"quota"`},
		"error in choice":  {openAI, choice(`"error":{"message":"gone"},"message":{"content":"So"}`), `"gone"`},
		"error beside":     {replyAt("/a"), `{"a":"Yes","error":"quota"}`, `"quota"`},
		"envelope's error": {responder.Envelope{}, `{"text":"Yes","error":{"message":"quota"}}`, `"quota"`},
		"wrong pointer":    {replyAt("/output"), `{"text":"Yes","id":1}`, `"id, text"`},
		"padded index":     {replyAt("/00"), `["Yes"]`, "nothing at"},
		"number":           {replyAt("/a"), `{"a":1}`, "a number"},
		"no messages":      {replyAt(""), `[]`, "length 0"},
		"JSON lines":       {replyAt("/a"), "{\"a\":\"Y\"}\n{\"a\":\"es\"}", "streaming"},
		"JSON-RPC error":   {agent, `{"error":{"code":-32603,"message":"boom"}}`, `"boom"`},
		"no result":        {agent, `{"name":"a card"}`, "JSON-RPC endpoint"},
		"only data":        {agent, `{"result":{"parts":[{"data":{}}]}}`, "no text"},
		"failed":           {agent, task("failed", ""), `"failed", with the message "Status"`},
		"rejected":         {agent, task("TASK_STATE_REJECTED", ""), "rejected"},
		"canceled":         {agent, task("canceled", ""), "canceled"},
		"auth-required":    {agent, task("TASK_STATE_AUTH_REQUIRED", ""), "auth-required"},
	} {
		if got, err := respond(t, c.format, answering(200, "application/json", c.body)); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %+v, %v; want %s", name, got, err, c.cause)
		}
	}
}

func TestAnEndlessStreamIsRefusedAtOnce(t *testing.T) {
	for _, format := range []responder.Format{openAI, agent, replyAt(""), responder.Envelope{}} {
		_, err := respond(t, format, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Content-Type", "text/event-stream")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		if err == nil || !strings.Contains(err.Error(), "stream") {
			t.Errorf("%T: %v", format, err)
		}
	}
}

func TestABackendsErrorIsQuotedBoundedAndFreeOfSecrets(t *testing.T) {
	body := `{"error":{"message":"bad key\n hunter2 sk-hunter3 hunter4 ` + strings.Repeat("x", 5000) + `"}}`
	for _, status := range []int{200, 401} {
		_, err := respond(t, openAI, answering(status, "application/json", body))
		if err == nil || !strings.Contains(err.Error(), `"bad key\n`) || strings.Contains(err.Error(), "hunter") || len(err.Error()) > 400 {
			t.Errorf("HTTP %d: %v", status, err)
		}
	}
}

func TestAnyTextFillsATemplateAsText(t *testing.T) {
	const owners = "a \"key\" with {text}\n"
	template, err := responder.ParseTemplate(
		`{"q": "{text}", "in": ["\"{account}{verified}: {text}", 12345678901234567890], "k": "{env.K}", "r": "{rehearsal}", "a": "{account}", "b": "\u007btext} {}"}`,
		func(string) string { return owners })
	if err != nil {
		t.Fatal(err)
	}
	cfg := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answering(200, "text/plain", string(body))(w, r)
	})
	cfg.Format = responder.Envelope{Body: template}
	pieces := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, `\`, "{text}", "{env.K}", "{conversation}", `","k":"`})))
	for seed := range 200 {
		text := strings.Join(pieces.Example(seed), "")
		echo, err := responder.New(cfg).Respond(t.Context(), door.Knock{Text: text})
		decoder := json.NewDecoder(strings.NewReader(echo.Text))
		decoder.UseNumber()
		var got map[string]any
		want := map[string]any{"q": text, "in": []any{`"false: ` + text, json.Number("12345678901234567890")}, "k": owners, "r": false, "a": nil, "b": "{text} {}"}
		if err != nil || decoder.Decode(&got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q became %s, %v", text, echo.Text, err)
		}
	}
}
