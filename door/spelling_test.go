package door_test

import (
	"encoding/json"
	"net/http"
	"strings"
)

// A spelling is one of the dialects in which a knock can be sent.
type spelling struct{ name, target, version string }

var (
	rpc03     = spelling{"0.3", "/", ""}
	rpc10     = spelling{"1.0", "/", "1.0"}
	plain10   = spelling{"1.0 over HTTP+JSON", "/message:send", "1.0"}
	spellings = []spelling{rpc03, rpc10, plain10}
)

func (s spelling) body(request object) string {
	switch s {
	case rpc10:
		return request.set("method", "SendMessage").set("params", object{"message": in10(request)}).String()
	case plain10:
		return object{"message": in10(request)}.String()
	}
	return request.String()
}

// postAs knocks at a bare origin.
func (f *fixture) postAs(s spelling, body string, header ...string) response {
	return f.send(http.MethodPost, s.target, strings.NewReader(body), append(header, "A2A-Version", s.version, "Content-Type", "application/json")...)
}

// admits reports whether the responder heard a knock.
func (f *fixture) admits(s spelling, request object) bool {
	heard := len(f.heard)
	f.postAs(s, s.body(request))
	return len(f.heard) > heard
}

// dig returns what a decoded document holds at a dotted path, or nil. Unlike
// decoding into a struct, it minds the case of names.
func dig(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		members, _ := value.(map[string]any)
		value = members[name]
	}
	return value
}

// decode is encoding/json's reading of a document, with its numbers as written.
func decode(text string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid([]byte(text)) && decoder.Decode(&value) == nil
	return value, ok
}
