package door

import (
	"net/http"
	"strings"
)

// A dialect is one way to spell a knock and its answer. All of them pass the same
// checks, and a signature means the same in each.
type dialect uint8

const (
	dialect03      dialect = iota // A2A 0.3 over JSON-RPC, which Agent Entry profiles
	dialect10                     // A2A 1.0 over JSON-RPC
	dialect10Plain                // A2A 1.0 over HTTP+JSON
)

// dialectOf reads the A2A-Version header or query. known is false for a version
// that the address does not speak.
func dialectOf(r *http.Request, route route, t target) (d dialect, known bool) {
	var version string
	if values := r.Header["A2a-Version"]; len(values) > 0 {
		version = values[0]
	}
	if version == "" {
		_, version, _ = strings.Cut(t.query, "=")
	}
	is := func(release string) bool {
		patch, ok := strings.CutPrefix(version, release+".")
		return version == release || ok && patch != "" && strings.Trim(patch, "0123456789") == ""
	}
	switch {
	case route == routeSend:
		return dialect10Plain, version == "" || is("1.0")
	case version == "" || is("0.3") || is("0.2"): // the card's protocolVersion is 0.2
		return dialect03, true
	}
	return dialect10, is("1.0")
}

func (d dialect) method() string {
	if d == dialect03 {
		return "message/send"
	}
	return "SendMessage"
}
