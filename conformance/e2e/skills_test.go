package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/address"
	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
)

func menuOf(id string) string {
	return fmt.Sprintf(`[{"id":%q,"name":"A skill","description":"Does a thing.","tags":["studio"],"examples":["Do the thing"]}]`, id)
}

// skillsOn lists the ids on a card.
func skillsOn(t *testing.T, card []byte) []string {
	t.Helper()
	var ids []string
	for _, skill := range decode[struct {
		Skills []struct {
			ID string `json:"id"`
		} `json:"skills"`
	}](t, card).Skills {
		ids = append(ids, skill.ID)
	}
	return ids
}

// waitForMenu waits until the signed card offers exactly one skill.
func waitForMenu(t *testing.T, c *caddytest.Caddy, id string) {
	t.Helper()
	caddytest.Eventually(t, id+" on the signed card", func() bool {
		return slices.Equal(skillsOn(t, c.Door(c.URL).Card), []string{id})
	})
}

func TestChangedSkillsFileIsServedWithoutAReload(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.WriteFile("menu.json", menuOf("first"))
	c.Start(site("", byURL+"skills_file menu.json", ""))
	before := get(t, c, c.URL+address.CardPath)
	if ids := skillsOn(t, before.Body); !slices.Equal(ids, []string{"first"}) {
		t.Fatalf("the card starts with %q", ids)
	}

	// The same length, so that a door cannot go by the file's size.
	c.WriteFile("menu.json", menuOf("later"))
	waitForMenu(t, c, "later")
	after := send(t, c, http.MethodGet, c.URL+address.CardPath, "", "If-None-Match", before.Header.Get("ETag"))
	if after.Status != http.StatusOK || !slices.Equal(skillsOn(t, after.Body), []string{"later"}) {
		t.Errorf("a cache that revalidates gets HTTP %d %.200q", after.Status, after.Body)
	}
}

func TestBrokenSkillsFileKeepsTheLastMenu(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	c.WriteFile("menu.json", menuOf("good"))
	c.Start(site("", byURL+"skills_file menu.json", ""))

	c.WriteFile("menu.json", `[{"id": "half`)
	caddytest.Eventually(t, "the broken file in the log", func() bool {
		if ids := skillsOn(t, c.Door(c.URL).Card); !slices.Equal(ids, []string{"good"}) {
			t.Fatalf("the menu became %q", ids)
		}
		return len(c.LogLines(`"error"`, "menu.json")) > 0
	})
	waitForMenu(t, c, "good")
	wantEcho(t, c.Door(c.URL), "hello")

	c.WriteFile("menu.json", menuOf("mended"))
	waitForMenu(t, c, "mended")
}

func TestMissingSkillsFileIsAnEmptyMenuUntilItAppears(t *testing.T) {
	t.Parallel()
	c, _ := newCaddy(t, caddytest.Echo)
	caddyfile := site("", byURL+"trace trace", "")
	c.Start(caddyfile)
	if ids := skillsOn(t, c.Door(c.URL).Card); len(ids) != 0 {
		t.Errorf("the card starts with %q", ids)
	}
	c.WaitLog(`"warn"`, "skills.json")

	// The old config's clean-up must not end the watching.
	if err := c.Reload(caddyfile); err != nil {
		t.Fatal(err)
	}
	c.WriteFile("trace/skills.json", menuOf("published"))
	waitForMenu(t, c, "published")
}
