package door

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/card"
)

// An edition is one version of the card, with what derives from it.
type edition struct {
	card   *card.Card
	hash   string
	skills []card.Skill
	howTo  string
}

// issue signs a new edition and serves it from now on.
func (d *Door) issue(skills []card.Skill, howTo string) error {
	cfg := d.cfg.Card
	cfg.HowTo = howTo
	c, err := card.New(cfg, d.cfg.Key, skills)
	if err == nil {
		d.current.Store(&edition{c, versionOf(c.JSON()), slices.Clone(skills), howTo})
	}
	return err
}

func versionOf(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:12])
}

func (d *Door) serveCard(w http.ResponseWriter, r *http.Request, t target, signed bool) {
	now, e := d.cfg.Now(), d.current.Load()
	if signed {
		serveDocument(w, r, "application/json", e.card.Envelope(now), e.hash+"-"+strconv.FormatInt(now.Truncate(time.Hour).Unix(), 36))
	} else {
		serveDocument(w, r, "application/json", e.card.JSON(), e.hash)
	}
	if r.Method == http.MethodGet {
		d.observe(r, Outcome{Time: now, Stage: StageCard, Knock: Knock{WBADID: d.recognize(r, t)}})
	}
}

func serveDocument(w http.ResponseWriter, r *http.Request, contentType string, body []byte, version string) {
	const cacheControl = "public, max-age=60"
	etag := `"` + version + `"`
	w.Header()["Etag"] = []string{etag}
	if held := r.Header.Get("If-None-Match"); held == "*" || strings.Contains(held, etag) {
		w.Header().Set("Cache-Control", cacheControl)
		w.WriteHeader(http.StatusNotModified)
		return
	}
	write(w, http.StatusOK, contentType, cacheControl, body)
}
