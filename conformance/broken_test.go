package conformance_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/card"
	"github.com/caddyagententry/caddy-agent-entry/internal/address"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// A brokenDoor must fail the requirements listed and no other. The first is the one
// that it was made to break.
type brokenDoor struct {
	fails []int
	name  string
	rig   *rig
}

func broken(name string, t tamper, fails ...int) brokenDoor {
	return brokenDoor{fails, name, &rig{tamper: t}}
}

func brokenCards() []brokenDoor {
	claims := card.Config{Domains: []string{"example.com"}}
	signedAt := func(offset time.Duration) tamper {
		return onFile(address.EnvelopePath, func(x *exchange) { x.seal(x.now.Truncate(time.Hour).Add(offset).Unix(), unchanged) })
	}
	return []brokenDoor{
		broken("no card", onFile(address.CardPath, status(http.StatusNotFound)), 1),
		broken("a page for a card", onFile(address.CardPath, func(x *exchange) { x.body = []byte("<html>") }), 1),
		broken("a card too large to read", onFile(address.CardPath, replace("Example Studio", strings.Repeat("x", wire.MaxDocument))), 1),
		broken("an alias with other spacing", onFile(address.AliasPath, edit(unchanged)), 2),
		broken("no alias", onFile(address.AliasPath, status(http.StatusNotFound)), 2),
		broken("no envelope", onFile(address.EnvelopePath, status(http.StatusNotFound)), 3),
		broken("an envelope with no sig", onFile(address.EnvelopePath, edit(func(o object) { delete(o, "sig") })), 3),
		broken("the card under any prefix", func(x *exchange) {
			if x.status == http.StatusNotFound && strings.HasPrefix(x.RequestURI, "/") && strings.HasSuffix(x.RequestURI, address.CardPath) {
				x.ask(address.CardPath, x.sent)
			}
		}, 4, 16),
		broken("no skills", editCard(func(o object) { delete(o, "skills") }), 5),
		broken("a did that is no key", editCard(func(o object) { o["did"] = "did:web:example.com" }), 5, 8, 11),
		broken("another host's card", editCard(func(o object) { o["url"] = "https://other.example" }), 6),
		broken("another mount's card", editCard(func(o object) { o["url"] = origin + "/alice" }), 6),
		broken("open_door under one name", editCard(func(o object) { delete(o, "muretai") }), 7),
		broken("no terms", editCard(func(o object) { delete(o, "securitySchemes") }), 8),
		broken("the example as a string", editTerms(func(o object) { o["exampleRequest"] = "{}" }), 8),
		broken("another recipient", editTerms(func(o object) { o["recipient"] = "did:key:z6Mk" }), 8),
		broken("too few signed fields", editTerms(func(o object) { o["signedFields"] = []string{"text"} }), 8, 25),
		{[]int{9}, "a dangling howTo", &rig{card: card.Config{HowTo: origin + "/gone"}}},
		{[]int{9}, "a howTo that loops", &rig{card: card.Config{HowTo: origin + "/loop"}, site: http.RedirectHandler("/loop", http.StatusFound)}},
		{[]int{10}, "a silent domain", &rig{card: claims}},
		{[]int{10}, "an expired credential", &rig{card: claims, site: vouching(doorKey, -time.Hour)}},
		{[]int{10}, "another key's credential", &rig{card: claims, site: vouching(keyfile.New(), time.Hour)}},
		broken("a card changed after signing", onFile(address.EnvelopePath, replace("Example Studio", "Another Studio")), 11),
		broken("an envelope for another url", onFile(address.EnvelopePath, func(x *exchange) {
			x.seal(x.now.Truncate(time.Hour).Unix(), func(o object) { o["url"] = "https://other.example" })
		}), 11),
		broken("an old envelope", signedAt(-7*time.Hour), 12),
		broken("an envelope from the future", signedAt(8*time.Hour), 12),
		broken("a ts with a fraction", onFile(address.EnvelopePath, edit(func(o object) { o["ts"] = float64(time.Now().Unix()) + 0.5 })), 12),
		broken("an envelope signed per request", onFile(address.EnvelopePath, func(x *exchange) { x.seal(x.now.Unix(), unchanged) }), 13),
		broken("an unknown way in", editCard(func(o object) { o.at("agentEntry")["prefer"] = []string{"teleport"} }), 30),
		broken("prefer under muretai", editCard(func(o object) { o.at("muretai")["prefer"] = []string{"card"} }), 30),
	}
}

func brokenRoutes() []brokenDoor {
	header := func(name, value string) tamper { return func(x *exchange) { x.header.Set(name, value) } }
	return []brokenDoor{
		broken("OPTIONS with 200", onStatus(http.StatusNoContent, status(http.StatusOK)), 14),
		broken("one Allow for every address", onStatus(http.StatusNoContent, header("Allow", "GET, HEAD, POST, OPTIONS")), 14),
		broken("no CORS", header("Access-Control-Allow-Origin", ""), 14),
		broken("404 for another method", onStatus(http.StatusMethodNotAllowed, status(http.StatusNotFound)), 15),
		broken("405 with no Allow", onStatus(http.StatusMethodNotAllowed, header("Allow", "")), 15),
		broken("knocks taken at any path", func(x *exchange) {
			if x.Method == http.MethodPost && x.URL.Path != "/" {
				x.ask("/", x.sent)
			}
		}, 16, 4),
		broken("absolute form accepted", func(x *exchange) {
			if x.URL.IsAbs() {
				x.ask(x.URL.Path, x.sent)
			}
		}, 17),
	}
}

func brokenKnocks() []brokenDoor {
	refuse := func(code int) tamper {
		return func(x *exchange) {
			x.status, x.body = http.StatusOK, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"error":{"code":%d,"message":"No"}}`, code)
		}
	}
	data := func(value func(*exchange) any) tamper {
		return func(x *exchange) { x.edit(func(o object) { o.at("error")["data"] = value(x) }) }
	}
	answer := func(x *exchange) { x.body = []byte(`{"jsonrpc":"2.0","id":1,"result":{}}`) }
	when := func(detail string, apply tamper) tamper {
		return func(x *exchange) {
			if x.Method == http.MethodPost && x.has(detail) {
				apply(x)
			}
		}
	}
	var seen sync.Map
	return []brokenDoor{
		broken("the wrong code for a method", replace("-32601", "-32600"), 18),
		broken("no signature check", when("Sign the canonical JSON", answer), 18),
		broken("no clock check", when("Set timestamp", answer), 18),
		broken("no replay guard", when("has been used", answer), 18),
		broken("the recipient checked before the envelope", when("Send all of from", func(x *exchange) {
			if !bytes.Contains(x.sent, []byte(wire.DID(doorKey))) {
				refuse(wire.CodeRecipient)(x)
			}
		}), 18),
		broken("ids used up before the signature is checked", func(x *exchange) {
			if id, ok := parse(x.sent).at("params", "message")["messageId"].(string); ok {
				if _, used := seen.LoadOrStore(id, true); used {
					refuse(wire.CodeReplay)(x)
				}
			}
		}, 18),
		broken("401 for a bad signature", onRefusal(wire.CodeSignature, status(http.StatusUnauthorized)), 19),
		broken("new keys refused", onReply(refuse(wire.CodeSignature)), 20),
		broken("a responder that is down", onReply(refuse(wire.CodeInternal)), 20),
		broken("a reply changed after signing", onReply(replace("open", "shut")), 20),
		broken("no replyTo", onReply(edit(func(o object) { delete(o.at("result", "metadata"), "replyTo") })), 20),
		broken("the method echoed", onRefusal(wire.CodeMethodNotFound, data(func(x *exchange) any { return parse(x.sent)["method"] })), 21),
		broken("a stack trace", onRefusal(wire.CodeInvalidParams, data(func(*exchange) any { return "at handle (/srv/door.mjs:41:7)" })), 21),
		broken("a hang-up on bad params", onRefusal(wire.CodeInvalidParams, hangUp), 22),
		broken("an error page", onStatus(http.StatusBadRequest, func(x *exchange) { x.status, x.body = http.StatusInternalServerError, nil }), 22, 18),
		broken("any id echoed", onRefusal(wire.CodeRecipient, func(x *exchange) { x.edit(func(o object) { o["id"] = parse(x.sent)["id"] }) }), 23),
		broken("a reply with a null id", onReply(edit(func(o object) { o["id"] = nil })), 23),
		broken("no accepts", replace(`"accepts"`, `"terms"`), 24),
		broken("accepts unlike the card", editAccepts(func(o object) { o["in"] = "elsewhere" }), 24),
		broken("a link for a rule", editTerms(func(o object) { o["canonicalization"] = origin + "/rules" }), 25),
		broken("accepts for a partial envelope", when("Send all of from", data(func(*exchange) any { return object{"accepts": []object{{}}} })), 26),
		broken("no cap on the body", onStatus(http.StatusRequestEntityTooLarge, all(status(http.StatusOK), answer)), 27, 18),
		broken("no cap on the text", onRefusal(wire.CodeTextTooLarge, answer), 27, 18),
		broken("a cap that is too low", func(x *exchange) {
			if len(x.sent) == wire.MaxBody {
				x.status = http.StatusRequestEntityTooLarge
			}
		}, 27, 19),
		broken("429 for a full lane", onRefusal(wire.CodeRateLimited, status(http.StatusTooManyRequests)), 28),
		broken("a hang-up for a full lane", onRefusal(wire.CodeRateLimited, hangUp), 28),
		{[]int{29}, "an unsigned lane wider than new keys get", &rig{unsigned: 12, reserve: 50}},
		{[]int{29}, "an unsigned lane with no bound", &rig{unsigned: 4, tamper: onRefusal(wire.CodeRateLimited, func(x *exchange) {
			if !bytes.Contains(x.sent, []byte(`"sig"`)) {
				answer(x)
			}
		})}},
	}
}

func brokenDoors() []brokenDoor { return slices.Concat(brokenCards(), brokenRoutes(), brokenKnocks()) }

func TestABrokenDoorFailsWhatItBreaksAndIsToldHowToMendIt(t *testing.T) {
	for _, b := range brokenDoors() {
		t.Run(fmt.Sprintf("AE-%d %s", b.fails[0], b.name), func(t *testing.T) {
			t.Parallel()
			options := flood
			options.FloodLimit = 60
			expect(t, b.rig.check(t, options), b.fails, nil)
		})
	}
}

func TestEveryVisibleRequirementHasABrokenDoor(t *testing.T) {
	doors := brokenDoors()
	for ae := 1; ae <= 30; ae++ {
		if !slices.ContainsFunc(doors, func(b brokenDoor) bool { return b.fails[0] == ae }) {
			t.Errorf("no door breaks AE-%d", ae)
		}
	}
}
