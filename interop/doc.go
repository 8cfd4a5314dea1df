// Package interop holds the tests that need heavy modules, such as a browser
// driver. It is a module of its own so that Caddy builds do not inherit them.
//
// The tests run binaries whose sources the go command does not watch, so pass
// -count=1. Those of the JavaScript SDKs need `npm ci` first.
package interop
