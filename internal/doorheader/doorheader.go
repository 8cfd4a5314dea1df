// Package doorheader keeps outside requests from carrying a door's headers.
package doorheader

import (
	"net/http"
	"strings"
)

// Strip removes Agent-Entry-*, so that a backend can trust those headers. CGI
// and PHP fold other punctuation into the same variable, so any separator
// counts as a hyphen.
func Strip(h http.Header) {
	for name := range h {
		if len(name) >= len("agent-entry-") && name[0]|0x20 == 'a' && strings.EqualFold(name[:5], "agent") &&
			isSeparator(name[5]) && strings.EqualFold(name[6:11], "entry") && isSeparator(name[11]) {
			delete(h, name)
		}
	}
}

func isSeparator(c byte) bool {
	return !('0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z')
}
