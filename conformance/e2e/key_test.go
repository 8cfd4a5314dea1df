package e2e

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/testenv"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

func TestKeyIsMadeOnceLoggedAndKept(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.Start(site("", byURL, ""))
	did := c.Door(c.URL).DID
	c.WaitLog(`"warn"`, "key", did)

	var stored []string
	for _, path := range filesUnder(t, c.DataDir) {
		if key, err := keyfile.Read(path); err == nil && wire.DID(key) == did {
			stored = append(stored, path)
			wantPrivate(t, path)
			if strings.Contains(c.Log(), hex.EncodeToString(key.Seed())) {
				t.Error("the seed is in the log")
			}
		}
	}
	if len(stored) != 1 {
		t.Errorf("Caddy's storage holds the key at %q, want one file", stored)
	}

	if err := c.Reload(site("/", byURL+"description Changed", "")); err != nil {
		t.Fatal(err)
	}
	afterReload := c.Door(c.URL).DID
	c.Kill()
	c.Restart()
	door := c.Door(c.URL)
	if afterReload != did || door.DID != did {
		t.Errorf("%s became %s after a reload and %s after a restart", did, afterReload, door.DID)
	}
	wantEcho(t, door, "hello")
	c.Stop()
	if lines := c.LogLines(`"warn"`, "key", did); len(lines) != 1 {
		t.Errorf("the making of the key was logged %d times", len(lines))
	}
}

func TestHexSeedGivesTheReferencesDID(t *testing.T) {
	t.Parallel()
	vector := decode[struct {
		WebBotAuth struct {
			Seed string `json:"seedHex"`
			DID  string `json:"did"`
		} `json:"webBotAuth"`
	}](t, []byte(readFile(t, testenv.Shared(t, "vectors/agent-entry.json")))).WebBotAuth

	c, _ := newCaddy(t, caddytest.Echo)
	c.WriteFile("door.key", vector.Seed+"\n")
	c.Start(site("", byURL+"key_file door.key", ""))
	door := c.Door(c.URL)
	if door.DID != vector.DID {
		t.Errorf("the door is %s, want %s", door.DID, vector.DID)
	}
	wantEcho(t, door, "hello")
}

func TestKeyFileKeepsTheIdentityWhenTheURLChanges(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.WriteFile("door.key", string(keyfile.Format(keyfile.New())))
	c.Start(site("", byURL+"key_file door.key", ""))
	did := c.Door(c.URL).DID

	if err := c.Reload(site("/moved", byURL+"key_file door.key", "")); err != nil {
		t.Fatal(err)
	}
	door := c.Door(c.URL + "/moved")
	if door.DID != did {
		t.Errorf("%s became %s", did, door.DID)
	}
	wantEcho(t, door, "hello")
}

func TestReloadTakesUpAReplacedKeyFile(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	caddyfile := site("", byURL+"key_file door.key", "")
	c.WriteFile("door.key", string(keyfile.Format(keyfile.New())))
	c.Start(caddyfile)

	key := keyfile.New()
	c.WriteFile("door.key", string(keyfile.Format(key)))
	if err := c.Reload(caddyfile); err != nil {
		t.Fatal(err)
	}
	door := c.Door(c.URL)
	if door.DID != wire.DID(key) {
		t.Errorf("the door is %s, want %s", door.DID, wire.DID(key))
	}
	wantEcho(t, door, "hello")
}
