package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/address"
	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

var cardFiles = []string{address.CardPath, address.AliasPath, address.EnvelopePath}

func TestBareOriginDoorServesItsCardAndAnswers(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	withOrigin(t, c)
	c.Start(site("", byURL, toOrigin))

	door := c.Door(c.URL)
	if door.Address.String() != c.URL || door.Name != "Studio" {
		t.Errorf("the card names %q at %s", door.Name, door.Address)
	}
	for _, path := range []string{address.CardPath, address.AliasPath} {
		card, err := wire.Canonical(get(t, c, c.URL+path).Body)
		if err != nil || !bytes.Equal(card, door.Card) {
			t.Errorf("%s is not the signed card (%v)", path, err)
		}
	}
	wantEcho(t, door, "Open on Saturday?")
	wantStatus(t, "GET /", get(t, c, c.URL), originStatus)
	wantStatus(t, "PUT /", send(t, c, http.MethodPut, c.URL, ""), originStatus)
	wantStatus(t, "OPTIONS /", send(t, c, http.MethodOptions, c.URL, ""), http.StatusNoContent)
	wantStatus(t, "PUT on the card", send(t, c, http.MethodPut, c.URL+address.CardPath, ""), http.StatusMethodNotAllowed)
}

func TestPathMountTakesItsOwnAddressesAndTheRootCard(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	withOrigin(t, c)
	c.Start(site("/desk", byURL, toOrigin))

	door := c.Door(c.URL + "/desk")
	wantEcho(t, door, "at the mount")
	wantEcho(t, c.Door(c.URL), "found from the root")

	card := get(t, c, c.URL+"/desk"+address.CardPath).Body
	for _, path := range []string{"/desk", "/desk/", address.CardPath, address.AliasPath} {
		if !bytes.Equal(get(t, c, c.URL+path).Body, card) {
			t.Errorf("GET %s is not the card", path)
		}
	}
	k := fromStranger(door, "with a slash")
	if _, err := visitor.ReadReply(send(t, c, http.MethodPost, c.URL+"/desk/", bodyOf(t, k)), door.DID, k, time.Now()); err != nil {
		t.Errorf("POST /desk/: %v", err)
	}
	wantStatus(t, "PUT /desk", send(t, c, http.MethodPut, c.URL+"/desk", ""), http.StatusMethodNotAllowed)
	for _, path := range []string{"/", "/desks", "/desk/tasks"} {
		res := send(t, c, http.MethodPost, c.URL+path, bodyOf(t, fromStranger(door, "astray")), "Content-Type", "application/json")
		wantStatus(t, "a knock at "+path, res, originStatus)
	}
}

func TestRootCardOffLeavesTheRootToTheSite(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	withOrigin(t, c)
	c.Start(site("/desk", byURL+"root_card off", toOrigin))

	for _, path := range cardFiles {
		wantStatus(t, path, get(t, c, c.URL+path), originStatus)
	}
	wantEcho(t, c.Door(c.URL+"/desk"), "still open")
}

func TestDoorsOnOneHostKeepTheirOwnKeysAndResponders(t *testing.T) {
	t.Parallel()
	c, responder := newCaddy(t, caddytest.Echo)
	mounts := []string{"/sales", "/sales/trade", ""}
	var doors string
	for _, mount := range mounts {
		doors += doorAt("{$SITE}"+mount, "responder {$RESPONDER}/for"+mount)
	}
	c.Start("{$SITE} {\n" + doors + "}")

	seen := map[string]bool{}
	key := keyfile.New()
	for _, mount := range mounts {
		door := c.Door(c.URL + mount)
		if door.Address.Mount != mount || seen[door.DID] {
			t.Errorf("the card at %q is that of %s, %s", mount, door.Address, door.DID)
		}
		seen[door.DID] = true

		// An id is used up at one door only.
		k := from(key, door, "hello")
		k.MessageID = "shared"
		answered(t, door, k.SignedBy(key))
		if call := responder.Last(); call.Request.URL.Path != "/for"+mount || !call.Envelope.FirstContact {
			t.Errorf("the door at %q called %s with %s", mount, call.Request.URL, call.Body)
		}
	}
	wantRefusal(t, c.Door(c.URL), fromStranger(c.Door(c.URL+"/sales"), "wrong door"), wire.CodeRecipient)
}

func TestFirstOfSeveralPathMountsHasTheRootWithAWarning(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.Start(site("/a", byURL, doorAt("{$SITE}/longer", byURL)))

	if mount := c.Door(c.URL).Address.Mount; mount != "/a" {
		t.Errorf("the root card is that of %q, want the first door's", mount)
	}
	c.WaitLog(`"warn"`, "root_card")
}

func TestSitesInOneCaddyHaveSeparateDoors(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	url := func(name string) string { return fmt.Sprintf("http://%s.localhost:%d", name, c.Port) }
	block := func(name, body string) string { return url(name) + " {\n" + body + "respond " + name + "\n}\n" }
	c.Start(block("one", doorAt(url("one"), byURL+"rate {\ntotal 1\naccount 1\n}")) +
		block("two", doorAt(url("two")+"/desk", byURL)) +
		block("plain", ""))

	one, two := c.Door(url("one")), c.Door(url("two"))
	if one.DID == two.DID || one.Elsewhere() || two.Elsewhere() {
		t.Errorf("the sites' cards are %s at %s and %s at %s", one.DID, one.Address, two.DID, two.Address)
	}
	wantEcho(t, one, "fills the lane")
	wantRefusal(t, one, fromStranger(one, "no room"), wire.CodeRateLimited)
	wantEcho(t, two, "has its own lane")

	if res := get(t, c, url("plain")+address.CardPath); string(res.Body) != "plain" || res.Header.Get("Link") != "" {
		t.Errorf("the site with no door answered %.100q with %v", res.Body, res.Header)
	}
}

func TestHostsThatShareASiteBlockEachHaveTheirDoor(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	one, two := fmt.Sprintf("http://one.localhost:%d", c.Port), fmt.Sprintf("http://two.localhost:%d", c.Port)
	c.Start(one + ", " + two + " {\n" + doorAt(one, byURL) + doorAt(two, byURL) + "respond site\n}")

	for _, url := range []string{one, two} {
		door := c.Door(url)
		if door.Elsewhere() {
			t.Errorf("%s serves the card of %s", url, door.Address)
		}
		wantEcho(t, door, "hello")
		if links := get(t, c, url).Header.Values("Link"); len(links) != 1 {
			t.Errorf("%s has the links %q, want one signpost", url, links)
		}
	}
}

func TestCardURLComesFromConfigurationAndNotFromHeaders(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.Start("http://:{$PORT} {\n" + doorAt("HTTPS://Studio.Example:443/", byURL) + "}")

	res := send(t, c, http.MethodGet, c.URL+address.CardPath, "", "X-Forwarded-Host", "other.example")
	card := decode[struct {
		URL string `json:"url"`
	}](t, res.Body)
	if card.URL != "https://studio.example" {
		t.Errorf("the card's url is %q", card.URL)
	}
}

func TestHTTPSDoorAnswersThroughItsOwnRoutes(t *testing.T) {
	t.Parallel()
	c, responder := newCaddy(t, caddytest.Echo)
	url := fmt.Sprintf("https://localhost:%d", c.Port)
	c.Start(url + " {\n" + doorAt(url, byPath) + "reverse_proxy {$RESPONDER}\n}")

	wantEcho(t, c.Door(url), "over TLS")
	if proto := responder.Last().Request.Header.Get("X-Forwarded-Proto"); proto != "https" {
		t.Errorf("the responder saw the scheme %q", proto)
	}
}

func TestAbsoluteFormTargetIsRefusedOnlyAtTheDoorsAddresses(t *testing.T) {
	t.Parallel()
	c, responder := newCaddy(t, caddytest.Echo)
	withOrigin(t, c)
	c.Start(site("/desk", byURL, toOrigin))
	absolute := func(method, path, body string) visitor.Response {
		return sendRaw(t, c, fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			method, c.URL+path, caddytest.Loopback(c.Port), len(body), body))
	}

	for what, res := range map[string]visitor.Response{
		"the card":      absolute(http.MethodGet, "/desk"+address.CardPath, ""),
		"the root card": absolute(http.MethodGet, address.CardPath, ""),
		"a knock":       absolute(http.MethodPost, "/desk", bodyOf(t, fromStranger(c.Door(c.URL), "hello"))),
	} {
		wantStatus(t, what, res, http.StatusNotFound)
		if !bytes.Contains(res.Body, []byte(`"detail"`)) || !bytes.Contains(res.Body, []byte("absolute")) {
			t.Errorf("%s: %q does not name the rule", what, res.Body)
		}
	}
	if n := len(responder.Calls()); n != 0 {
		t.Errorf("the responder got %d calls", n)
	}
	wantStatus(t, "a page", absolute(http.MethodGet, "/about", ""), originStatus)
}
