package door_test

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
	"github.com/caddyagententry/caddy-agent-entry/ratelane"
)

// in10 spells a request's message as A2A 1.0 does.
func in10(request object) object {
	message := request["params"].(object)["message"].(object)
	if parts, ok := message["parts"].([]object); ok {
		var bare []object
		for _, part := range parts {
			bare = append(bare, part.set("kind", absent{}))
		}
		message = message.set("parts", bare)
	}
	return message.set("kind", absent{}).set("role", "ROLE_USER")
}

type message10 struct {
	Kind, Role, MessageID, ContextID string
	Parts                            []map[string]string
	Metadata                         struct {
		From, To, Sig string
		Timestamp     int64
	}
}

type detail10 struct {
	Type     string `json:"@type"`
	Reason   string
	Metadata map[string]string
	Accepts  []raw
}

// An answer10 is a response in either binding of A2A 1.0.
type answer10 struct {
	response
	message *message10
	code    int
	details []detail10
}

// send10 knocks over JSON-RPC or, if plain, over HTTP+JSON.
func (f *fixture) send10(plain bool, request object) answer10 {
	f.Helper()
	target, body := f.endpoint+"message:send", object{"message": in10(request)}
	if !plain {
		target, body = f.endpoint, request.set("method", "SendMessage").set("params", body)
	}
	a := answer10{response: f.send(http.MethodPost, target, strings.NewReader(body.String()), "A2A-Version", "1.0")}
	var decoded struct {
		Message *message10
		Result  struct{ Message *message10 }
		Error   struct {
			Code          int
			Data, Details []detail10
		}
	}
	if err := json.Unmarshal([]byte(a.body), &decoded); err != nil {
		f.Fatalf("%v in %s", err, a.body)
	}
	if a.message, a.code, a.details = decoded.Result.Message, decoded.Error.Code, decoded.Error.Data; plain {
		a.message, a.details = decoded.Message, decoded.Error.Details
	}
	return a
}

func inBothBindings(t *testing.T, test func(f *fixture, plain bool), options ...option) {
	t.Run("JSON-RPC", func(t *testing.T) { test(newFixture(t, options...), false) })
	t.Run("HTTP+JSON", func(t *testing.T) { test(newFixture(t, append(options, mountedAt("/desk"))...), true) })
}

func TestA10ReplyIsSignedOverAMintedContextThatContinues(t *testing.T) {
	inBothBindings(t, func(f *fixture, plain bool) {
		a := f.send10(plain, f.knock(alice).set(msg+"contextId", ""))
		m := a.message
		if m == nil || m.Kind != "" || m.Role != "ROLE_AGENT" || m.ContextID == "" || len(m.Parts) != 1 || len(m.Parts[0]) != 1 {
			f.Fatalf("the reply is %s", a.body)
		}
		signed := wire.Message{ContextID: &m.ContextID, From: m.Metadata.From, MessageID: m.MessageID, Text: m.Parts[0]["text"], Timestamp: m.Metadata.Timestamp, To: m.Metadata.To}
		equal(f, "verifies", wire.Verify(f.door.DID(), signed.Payload(), m.Metadata.Sig), true)
		equal(f, "the next turn's conversation", f.answered(f.knock(alice, inContext(m.ContextID))).Conversation, f.heard[0].Conversation)
		equal(f, "another key entered it", f.answered(f.knock(bob, inContext(m.ContextID))).Conversation == f.heard[0].Conversation, false)
	})
}

func TestAnUnsignedVisitorContinuesOnlyAMintedContext(t *testing.T) {
	inBothBindings(t, func(f *fixture, plain bool) {
		minted := f.send10(plain, f.unsigned()).message.ContextID
		for _, context := range []string{minted, "guess", "guess"} {
			f.send10(plain, f.unsigned().set(msg+"contextId", context))
		}
		equal(f, "the minted one continues", f.heard[1].Conversation, f.heard[0].Conversation)
		equal(f, "a guess continues", f.heard[3].Conversation == f.heard[2].Conversation, false)
	}, withLanes(ratelane.Limits{Account: 9, Total: 9, Unsigned: 9}))
}

func TestEveryCheckHoldsIn10WithItsOwnCode(t *testing.T) {
	inBothBindings(t, func(f *fixture, plain bool) {
		used := f.knock(bob)
		f.answered(used)
		f.respond = func(door.Knock) (door.Answer, error) { return door.Answer{}, nil }
		for _, c := range []struct {
			reason              string
			request             object
			code, status, was03 int
		}{
			{"BAD_SHAPE", f.knock(alice).set(msg+"parts", textParts(7)), -32600, 400, -32600},
			{"BAD_SHAPE", f.knock(alice, withID(" ")), -32600, 400, -32600},
			{"TEXT_TOO_LARGE", f.knock(alice, withText(strings.Repeat("a", 65537))), -32602, 400, -32005},
			{"UNSIGNED", f.unsigned(), -31401, 401, -32001},
			{"PARTIAL_ENVELOPE", f.knock(alice).set(meta+"sig", absent{}), -31401, 401, -32001},
			{"WRONG_RECIPIENT", f.knock(alice).set(meta+"to", wire.DID(bob)), -32602, 400, -32003},
			{"STALE_TIMESTAMP", f.knock(alice, skewed(301)), -32000, 400, -32002},
			{"BAD_SIGNATURE", f.knock(alice).set(msg+"parts", textParts("other")), -31401, 401, -32001},
			{"BAD_SIGNATURE", f.knock(alice, inContext("")), -31401, 401, -32001},
			{"REPLAY", used, -32000, 400, -32002},
			{"RATE_LIMITED", f.knock(bob), -32000, 429, -32004},
			{"RESPONDER_FAILED", f.knock(alice), -32603, 500, -32603},
		} {
			a, code, status := f.send10(plain, c.request), c.code, http.StatusOK
			if plain {
				code, status = c.status, c.status
			}
			if a.status != status || a.code != code || len(a.details) != 2 || a.details[0].Reason != c.reason ||
				a.details[0].Type != "type.googleapis.com/google.rpc.ErrorInfo" || a.details[0].Metadata["code"] != strconv.Itoa(c.was03) {
				f.Fatalf("%s: HTTP %d %.400s", c.reason, a.status, a.body)
			}
			equal(f, "the reason where the Go SDK reads it", a.details[1].Reason, c.reason)
			equal(f, c.reason+" carries the terms", len(a.details[1].Accepts) == 1 && string(a.details[1].Accepts[0]) == string(f.door.Card().Terms()), c.reason == "UNSIGNED")
			equal(f, c.reason+" has Retry-After", a.header.Get("Retry-After") != "", c.reason == "RATE_LIMITED")
		}
	}, withLanes(ratelane.Limits{Account: 1, Total: 9}))
}

func TestAKnockIn10IsAReplayIn03(t *testing.T) {
	inBothBindings(t, func(f *fixture, plain bool) {
		request := f.knock(alice)
		equal(f, "answered", f.send10(plain, request).message != nil, true)
		f.refused(request, -32002)
	})
}

func TestTheVersionDecidesTheMethod(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct{ target, version, method, want string }{
		{"/", "", "SendMessage", "-32601"},
		{"/", "1.0", "message/send", "-32601"},
		{"/", "2.0", "SendMessage", "-32009"},
		{"/", "1.01", "SendMessage", "-32009"},
		{"/", "0.3.0", "message/send", `"role":"agent"`},
		{"/?A2A-Version=1.0", "", "SendMessage", "ROLE_AGENT"},
		{"/message:send", "0.3", "SendMessage", "VERSION_NOT_SUPPORTED"},
	} {
		body := strings.NewReader(f.knock(alice).set("method", c.method).String())
		if r := f.send(http.MethodPost, c.target, body, "A2A-Version", c.version); !strings.Contains(r.body, c.want) {
			t.Errorf("%+v got %s", c, r.body)
		}
	}
}

func TestMessageSendTakesOnlyPostAndTasksAreTheSites(t *testing.T) {
	f := newFixture(t)
	r := f.get("/message:send")
	equal(t, "GET", r.status, http.StatusMethodNotAllowed)
	equal(t, "Allow", r.header.Get("Allow"), "POST, OPTIONS")
	equal(t, "OPTIONS", f.do(http.MethodOptions, "/message:send", nil).status, http.StatusNoContent)
	equal(t, "/tasks", f.get("/tasks/1").status, siteStatus)
}

func TestADocumentIsTheSitesWhileItHasNoBody(t *testing.T) {
	var body []byte
	f := newFixture(t, func(c *door.Config) {
		c.Documents = map[string]door.Document{"/note": func(time.Time) (string, []byte) { return "text/plain", body }}
	})
	equal(t, "with no body", f.get("/note").status, siteStatus)
	body = []byte("hello")
	equal(t, "with one", f.get("/note").body, "hello")
	equal(t, "DELETE", f.do(http.MethodDelete, "/note", nil).status, http.StatusMethodNotAllowed)
}
