package cli

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caddyagententry/caddy-agent-entry/door"
)

func TestKeygenWritesAPrivateKeyOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "door.key")
	did := run(t, "keygen", path).expect(t, 0, "did:key:z6Mk").out
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key file is %v, %v", info, err)
	}
	run(t, "keygen", path).expect(t, 1, "exists")
	run(t, "keygen", "--did", path).expect(t, 0, did)
}

func TestKnockKeepsAnAccountAndAConversation(t *testing.T) {
	server := serveDoor(t, "http", func(k door.Knock) door.Answer {
		return door.Answer{Text: k.Account + " " + k.Conversation, Outcome: "missing_field", Missing: []string{"day"}}
	})
	key := filepath.Join(t.TempDir(), "me.key")
	did := strings.TrimSpace(run(t, "keygen", key).out)
	first := run(t, "knock", "--key", key, "--context", "c1", server.URL).expect(t, 0, did, "Verified", `missing "day"`)
	run(t, "knock", "--key", key, "--context", "c1", server.URL).expect(t, 0, first.out)
}

func TestKnockShowsAReplyAsText(t *testing.T) {
	const hostile = "\x1b[2J\u009b\u202e\U000e0041"
	server := serveDoor(t, "http", echo)
	run(t, "knock", server.URL, hostile).expect(t, 0, `"\x1b[2J\u009b\u202e\U000e0041"`)

	out := run(t, "knock", "--json", server.URL, hostile).expect(t, 0, `"\u001b[2J\u009b\u202e\udb40\udc41"`).out
	var result knockResult
	if err := json.Unmarshal([]byte(out), &result); err != nil || result.Text != hostile || !result.Verified {
		t.Errorf("the JSON holds %+v, %v", result, err)
	}
}

func TestKnockReportsARefusal(t *testing.T) {
	run(t, "knock", "--json", "--unsigned", serveDoor(t, "http", echo).URL).expect(t, 1, `"code": -32001`, "the door refused")
}

func TestKnockSaysWhenTheCardNamesAnotherHost(t *testing.T) {
	inner := httptest.NewServer(serveDoor(t, "http", echo).Config.Handler)
	defer inner.Close()
	run(t, "knock", inner.URL).expect(t, 0, "the card names", `"Hello"`)
}

func TestLocalTLSNeedsItsAuthority(t *testing.T) {
	server := serveDoor(t, "https", echo)
	run(t, "knock", server.URL).expect(t, 1, "--ca")
	ca := filepath.Join(t.TempDir(), "root.crt")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, "knock", "--ca", ca, server.URL).expect(t, 0, "Verified")
}

func TestASiteWithNoDoorFailsTheCheck(t *testing.T) {
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	run(t, "check", site.URL).expect(t, 2, "AE-1 failed", "To mend it")
	run(t, "knock", site.URL).expect(t, 1, "no signed card")

	catchAll := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<h1>Home</h1>")) }))
	defer catchAll.Close()
	run(t, "knock", catchAll.URL).expect(t, 1, "no signed card", "the URL that follows agent_entry")
}
