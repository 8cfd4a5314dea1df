// Command caddy is standard Caddy with the agent_entry directive built in.
package main

import (
	_ "time/tzdata"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/caddyagententry/caddy-agent-entry/caddymodule"
)

func main() {
	caddycmd.Main()
}
