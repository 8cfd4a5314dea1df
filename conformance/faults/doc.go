// Package faults holds the tests in which real Caddy processes and their stores
// are reloaded, killed, starved and flooded. It has no code of its own.
package faults
