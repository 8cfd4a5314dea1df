package conformance

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// A dialect is a binding of A2A 1.0.
type dialect struct {
	binding     string // as supportedInterfaces names it
	requirement requirement
	plain       bool // it has HTTP statuses, and no JSON-RPC frame
}

var dialects = []dialect{{"JSONRPC", a2aJSONRPC, false}, {"HTTP+JSON", a2aHTTPJSON, true}}

// spell is the draft's body in this dialect. Its signature is the same in all.
func (d dialect) spell(k draft, flaws ...flaw) []byte {
	body := k.body(append(flaws, without("kind"), without("part.kind"), with("role", `"ROLE_USER"`), with("method", `"SendMessage"`))...)
	if d.plain {
		return member(body, "params")
	}
	return body
}

// An answer is a response, read as its dialect has it.
type answer struct {
	response
	dialect
}

// message is the reply, or nil.
func (a answer) message() wire.Value {
	if a.plain {
		return member(a.Body, "message")
	}
	return member(a.Body, "result", "message")
}

// answered also holds for a reply in the wrong dialect, which reached the site too.
func (a answer) answered() bool { return a.isReply() || isObject(a.message()) }

func (a answer) details() []wire.Value {
	name := "data"
	if a.plain {
		name = "details"
	}
	details, _ := member(a.Body, "error", name).Elements()
	return details
}

func (a answer) errorInfo() wire.Value {
	for _, detail := range a.details() {
		if text(detail, "@type") == "type.googleapis.com/google.rpc.ErrorInfo" {
			return detail
		}
	}
	return nil
}

// code03 is the code that the refusal would have in 0.3, or zero if it does not say.
func (a answer) code03() int {
	code, _ := strconv.Atoi(text(a.errorInfo(), "metadata", "code"))
	return code
}

func (a answer) rateLimited() bool {
	return a.response.rateLimited() || a.code03() == wire.CodeRateLimited || a.code() != 0 && a.Header.Get("Retry-After") != ""
}

func (a answer) verdict() string {
	switch reason := text(a.errorInfo(), "reason"); {
	case a.answered():
		return "a reply"
	case a.plain:
		return strings.TrimSuffix(spell(a.Status)+" "+quote(reason), ` ""`)
	default:
		return strings.TrimSuffix(a.response.verdict()+" "+quote(reason), ` ""`)
	}
}

// refusal checks the shape of a refusal that has the given status over HTTP+JSON.
func (a answer) refusal(status int) error {
	switch {
	case a.plain && (a.Status != status || a.code() != status):
		return fmt.Errorf("got %s, want HTTP %d with that as error.code", a.verdict(), status)
	case !a.plain && (a.Status != http.StatusOK || a.code() == 0):
		return fmt.Errorf("got %s, want a JSON-RPC error under HTTP 200", a.verdict())
	}
	return nil
}

func (a answer) refusesVersion() error {
	err := a.refusal(http.StatusBadRequest)
	switch {
	case err != nil:
		return err
	case a.plain && text(a.errorInfo(), "reason") != "VERSION_NOT_SUPPORTED":
		return fmt.Errorf("got %s, want the reason VERSION_NOT_SUPPORTED", a.verdict())
	case !a.plain && a.code() != wire.CodeVersion:
		return fmt.Errorf("got %s, want %d", a.verdict(), wire.CodeVersion)
	}
	return nil
}

// refusesKeyless asks for no one code, since A2A names none for a missing signature.
func (a answer) refusesKeyless(terms wire.Value) error {
	if err := a.refusal(http.StatusUnauthorized); err != nil {
		return err
	}
	if code := a.code(); code <= wire.CodeSignature && code >= wire.CodeVersion {
		return fmt.Errorf("got %d, which means something else in A2A 1.0", code)
	}
	if text(a.errorInfo(), "reason") == "" {
		return errors.New("the refusal has no google.rpc.ErrorInfo with a reason")
	}
	for _, detail := range a.details() {
		if accepts, _ := member(detail, "accepts").Elements(); len(accepts) > 0 && (terms == nil || equal(accepts[0], terms)) {
			return nil
		}
	}
	return errors.New("no detail of the refusal has the card's terms as accepts[0]")
}

// replies verifies the reply by respelling it as 0.3, whose signed fields are the same.
func (a answer) replies(to draft, did string, now time.Time) error {
	message := a.message()
	switch {
	case !a.answered():
		return fmt.Errorf("got %s, want a reply", a.verdict())
	case text(message, "role") != "ROLE_AGENT":
		return errors.New("the reply is not a {message} with the role ROLE_AGENT")
	case !a.plain && !equal(member(a.Body, "id"), wire.Value("1")):
		return errors.New("the reply does not echo the id 1")
	}
	parts, _ := member(message, "parts").Elements()
	var texts []string
	for _, part := range parts {
		if value := member(part, "text"); value != nil {
			texts = append(texts, `{"kind":"text","text":`+string(value)+"}")
		}
	}
	field := func(name string) string { return string(member(message, name)) }
	respelt := a.Response
	respelt.Body = []byte(`{"result":` + draft{}.object("messageId", field("messageId"), "contextId", field("contextId"),
		"parts", "["+strings.Join(texts, ",")+"]", "metadata", field("metadata")) + "}")
	_, err := visitor.ReadReply(respelt, did, visitor.Knock{Message: to.Message}, now)
	return err
}
