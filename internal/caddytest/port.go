package caddytest

import (
	"net"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gofrs/flock"
)

// These lie below every system's ephemeral range, so no outgoing connection
// takes a port while its server is starting or restarting.
const firstPort, lastPort = 21000, 25000

// Port reserves a free loopback port until the test ends. The reservation is a
// file lock that other test binaries honour: Caddy listens with SO_REUSEPORT,
// so two that were given one port would share its traffic without an error.
func Port(t testing.TB) int {
	t.Helper()
	dir, err := cacheDir("ports")
	if err != nil {
		t.Fatal(err)
	}
	for port := firstPort; port <= lastPort; port++ {
		lock := flock.New(filepath.Join(dir, strconv.Itoa(port)))
		locked, err := lock.TryLock()
		if err != nil {
			t.Fatal(err)
		}
		if locked && isFree(port) {
			t.Cleanup(func() { lock.Close() })
			return port
		}
		lock.Close()
	}
	t.Fatalf("no port from %d to %d is free", firstPort, lastPort)
	return 0
}

// Loopback is the address of a port on 127.0.0.1.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func isFree(port int) bool {
	// A child forked now would hold the socket until it execs, past our Close.
	starting.Lock()
	defer starting.Unlock()
	listener, err := net.Listen("tcp", Loopback(port))
	return err == nil && listener.Close() == nil
}
