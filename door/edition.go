package door

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/card"
)

// An edition is one version of the card, with what derives from it.
type edition struct {
	card *card.Card
	hash string
}

func newEdition(c *card.Card) *edition {
	sum := sha256.Sum256(c.JSON())
	return &edition{c, hex.EncodeToString(sum[:12])}
}

func (d *Door) serveCard(w http.ResponseWriter, r *http.Request, signed bool) {
	now, e := d.cfg.Now(), d.current.Load()
	if signed {
		serveDocument(w, r, "application/json", e.card.Envelope(now), e.hash+"-"+strconv.FormatInt(now.Truncate(time.Hour).Unix(), 36))
	} else {
		serveDocument(w, r, "application/json", e.card.JSON(), e.hash)
	}
	if r.Method == http.MethodGet {
		d.observe(r, Outcome{Time: now, Stage: StageCard})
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
