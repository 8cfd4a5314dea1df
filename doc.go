// Package agententry adds the agent_entry directive to Caddy:
//
//	xcaddy build --with github.com/caddyagententry/caddy-agent-entry
//
// The directive lets AI agents talk to a site that already exists. It publishes
// a signed agent card, verifies each visitor's signed message, forwards it to
// the site's own responder and signs the answer. To do the same in a Go server
// without Caddy, use package door.
//
// Configurations, stored files and the exported Go API keep working from one
// release to the next.
package agententry

import _ "github.com/caddyagententry/caddy-agent-entry/caddymodule" // registers the directive
