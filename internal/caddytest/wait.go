package caddytest

import (
	"testing"
	"time"
)

// Patience bounds every wait. It only turns a hang into a failure, so it is
// long enough for a loaded machine under the race detector.
const Patience = time.Minute

// Eventually polls until done reports true, and ends the test if it never does.
// what completes the sentence "gave up waiting for".
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 25*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
