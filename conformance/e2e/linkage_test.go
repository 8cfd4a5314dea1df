package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/conformance"
	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// checked runs distillctl check, and gives its exit status and results by id.
func checked(t *testing.T, args ...string) (int, map[string]conformance.Result) {
	t.Helper()
	ran := caddytest.Distillctl(t, append([]string{"check", "--json"}, args...)...)
	results := map[string]conformance.Result{}
	for _, result := range decode[conformance.Report](t, []byte(ran.Stdout)).Results {
		results[result.ID] = result
	}
	return ran.Exit, results
}

func TestCheckVerifiesADoorsOwnHostAndAnotherOverTLS(t *testing.T) {
	t.Parallel()
	c, responder := newCaddy(t, caddytest.Echo)
	own, other := caddytest.Loopback(c.Port), caddytest.Loopback(caddytest.Port(t))
	url := "https://" + own + "/desk"
	caddytest.Distillctl(t, "keygen", c.Path("door.key"))
	c.Start(fmt.Sprintf("https://%s {\n%s\n}\nhttps://%s {\nroot shop\nfile_server\n}\n",
		own, doorAt(url, byURL+"key_file door.key\ndomains "+own+" "+other), other))
	c.Door(url)

	exit, results := checked(t, "--ca", c.CAFile(), url)
	if detail := results["AE-10"].Detail; exit != 2 || !strings.Contains(detail, other) || strings.Contains(detail, own) {
		t.Errorf("while only the door's own host vouches, check exits %d with %+v", exit, results["AE-10"])
	}

	c.WriteFile("shop"+wire.LinkagePath, caddytest.Distillctl(t, "linkage", "--key", c.Path("door.key"), other).Stdout)
	exit, results = checked(t, "--knock", "--ca", c.CAFile(), url)
	for _, id := range []string{"AE-10", "A2A-1", "A2A-2", "A2A-3", "A2A-4"} {
		if results[id].Status != conformance.Pass {
			t.Errorf("%s is %+v", id, results[id])
		}
	}
	if calls := len(responder.Calls()); exit != 0 || calls != 3 {
		t.Errorf("check exits %d after %d knocks reached the site, want 0 and 3", exit, calls)
	}
}

func TestOneFileListsEveryDoorThatClaimsItsHost(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	withOrigin(t, c)
	host, www := fmt.Sprintf("studio.example:%d", c.Port), fmt.Sprintf("www.studio.example:%d", c.Port)
	origin, claims := "http://"+host, byURL+"domains "+host+" "+www+"\n"
	caddyfile := func(lastOptions string) string {
		return fmt.Sprintf("%s, http://%s {\n%s\n%s\n%s\n%s}\n", origin, www, doorAt(origin+"/silent", byURL),
			doorAt(origin+"/desk", claims+"root_card off"), doorAt(origin+"/shop", claims+lastOptions), toOrigin)
	}
	c.Start(caddyfile(""))
	url := origin + wire.LinkagePath
	file := get(t, c, url)
	wantStatus(t, "the file", file, http.StatusOK)
	credentials := decode[struct {
		Linked []string `json:"linked_dids"`
	}](t, file.Body).Linked
	for mount, want := range map[string]bool{"/silent": false, "/desk": true, "/shop": true} {
		did := c.Door(origin + mount).DID
		listed := slices.ContainsFunc(credentials, func(token string) bool { return wire.VerifyLinkage(token, did, host, time.Now().Unix()) == nil })
		if listed != want {
			t.Errorf("%s is listed: %v", mount, listed)
		}
	}
	wantDocumentRules(t, c, url, "application/json")
	wantStatus(t, "another claimed host's file", get(t, c, "http://"+www+wire.LinkagePath), originStatus)
	wantStatus(t, "the file under a mount", get(t, c, origin+"/desk"+wire.LinkagePath), originStatus)

	if err := c.Reload(caddyfile("domain_linkage off")); err != nil {
		t.Fatal(err)
	}
	wantStatus(t, "with domain_linkage off", get(t, c, url), originStatus)
}

// wantDocumentRules holds a file to the rules of the door's own addresses.
func wantDocumentRules(t *testing.T, c *caddytest.Caddy, url, contentType string) {
	t.Helper()
	res := get(t, c, url)
	if h := res.Header; h.Get("Content-Type") != contentType || h.Get("X-Content-Type-Options") != "nosniff" || h.Get("Access-Control-Allow-Origin") != "*" {
		t.Errorf("%s has the header %v", url, h)
	}
	wantStatus(t, "a cache's question", send(t, c, http.MethodGet, url, "", "If-None-Match", res.Header.Get("ETag")), http.StatusNotModified)
	for status, res := range map[int]visitor.Response{
		http.StatusNoContent: send(t, c, http.MethodOptions, url, ""), http.StatusMethodNotAllowed: send(t, c, http.MethodPost, url, "{}"),
	} {
		if res.Status != status || res.Header.Get("Allow") != "GET, HEAD, OPTIONS" {
			t.Errorf("%s gave HTTP %d with %v, want %d", url, res.Status, res.Header, status)
		}
	}
	if head := send(t, c, http.MethodHead, url, ""); head.Status != http.StatusOK || !bytes.Equal(head.Body, nil) {
		t.Errorf("HEAD gave HTTP %d %q", head.Status, head.Body)
	}
}
