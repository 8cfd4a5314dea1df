package cli

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

func TestLinkagePrintsAFileThatHoldsUntilTheTimeItStates(t *testing.T) {
	args := []string{"linkage", "--valid-for", "90d", "https://Shop.Example:443/"}
	var dids []string
	for _, name := range []string{"a.key", "b,c.key"} {
		path := filepath.Join(t.TempDir(), name)
		dids = append(dids, strings.TrimSpace(run(t, "keygen", path).expect(t, 0).out))
		args = append(args, "--key", path)
	}
	printed := run(t, args...).expect(t, 0, "https://shop.example"+wire.LinkagePath)
	expires, err := time.Parse(time.RFC3339, regexp.MustCompile(`\d{4}-\S+Z`).FindString(printed.errOut))
	if err != nil || time.Until(expires).Round(24*time.Hour) != 90*24*time.Hour {
		t.Fatalf("%v in %q", err, printed.errOut)
	}
	members, _ := wire.Value(printed.out).Members()
	credentials, _ := members["linked_dids"].Elements()
	for _, did := range dids {
		holdsAt := func(now int64) bool {
			return slices.ContainsFunc(credentials, func(credential wire.Value) bool {
				token, _ := credential.Text()
				return wire.VerifyLinkage(token, did, "shop.example", now) == nil
			})
		}
		if !holdsAt(time.Now().Unix()) || !holdsAt(expires.Unix()-1) || holdsAt(expires.Unix()) {
			t.Errorf("%s is not listed from now until %s in %s", did, expires, printed.out)
		}
	}
}

func TestLinkageRefusesBadInputAndPrintsNoFile(t *testing.T) {
	for line, advice := range map[string]string{
		"shop.example":                   "--key is required",
		"--key absent.key shop.example":  "absent.key",
		"shop.example/desk":              "write shop.example",
		"http://shop.example":            "write shop.example",
		"localhost":                      "two or more labels",
		"shop.example?q":                 "not a host",
		"--valid-for 90 shop.example":    "such as 90d",
		"--valid-for -2h shop.example":   "such as 90d",
		"--valid-for 9999d shop.example": "3650d",
	} {
		if r := run(t, strings.Fields("linkage "+line)...).expect(t, 1, advice); r.out != "" {
			t.Errorf("%s printed %q", line, r.out)
		}
	}
}
