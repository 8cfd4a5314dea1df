package caddytest

import "testing"

func TestOptionsGoLastInTheOneGlobalBlock(t *testing.T) {
	const options = "\nours\n"
	for caddyfile, want := range map[string]string{
		"":                        "{\nours\n}\n",
		"{$SITE} {\n}\n":          "{\nours\n}\n{$SITE} {\n}\n",
		"{\ndebug\n}\na {\n}":     "{\ndebug\n\nours\n}\na {\n}",
		"# a {\n{\nlog {\n}\n}\n": "# a {\n{\nlog {\n}\n\nours\n}\n",
	} {
		if got := withGlobalOptions(caddyfile, options); got != want {
			t.Errorf("%q became %q, want %q", caddyfile, got, want)
		}
	}
}
