// Package e2e tests the product as its users meet it: a real Caddy process with
// a Caddyfile, real responders, and visitors that know only a URL. It holds
// nothing but tests and benchmarks.
package e2e
