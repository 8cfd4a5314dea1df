package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
)

// site is the Caddyfile of one site at {$SITE}, with a door at mount.
func site(mount, doorOptions, routes string) string {
	return fmt.Sprintf("{$SITE} {\n%s\n%s\n}\n", doorAt("{$SITE}"+mount, doorOptions), routes)
}

// Pieces of a Caddyfile that use what newCaddy and withOrigin set.
const (
	byURL    = "responder {$RESPONDER}\n"
	byPath   = "responder /agent/reply\n"
	toOrigin = "reverse_proxy {$ORIGIN}\n"
)

// newCaddy prepares a Caddy with a responder at {$RESPONDER}.
func newCaddy(t *testing.T, answer func(http.ResponseWriter, caddytest.Call)) (*caddytest.Caddy, *caddytest.Responder) {
	t.Helper()
	responder := caddytest.NewResponder(t, answer)
	c := caddytest.New(t)
	c.Setenv("RESPONDER", responder.URL)
	return c, responder
}

// originStatus is a status that no door sends, so it marks a response as the site's.
const originStatus = http.StatusAccepted

// withOrigin gives c a site's own backend at {$ORIGIN}.
func withOrigin(t *testing.T, c *caddytest.Caddy) *caddytest.Responder {
	origin := caddytest.NewResponder(t, func(w http.ResponseWriter, call caddytest.Call) {
		w.Header().Set("Link", ownLink)
		w.Header().Set("Set-Cookie", "session=1")
		w.WriteHeader(originStatus)
		fmt.Fprintf(w, "the site got %s %s", call.Request.Method, call.Request.RequestURI)
	})
	c.Setenv("ORIGIN", origin.URL)
	return origin
}

const ownLink = "</style.css>; rel=preload"

func decode[T any](t testing.TB, data []byte) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %.300q", err, data)
	}
	return value
}

// filesUnder lists the files below dir, which need not exist.
func filesUnder(t *testing.T, dir string) []string {
	t.Helper()
	var files []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return files
}

func wantPrivate(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("%s has mode %o, want 600", path, info.Mode().Perm())
	}
}
