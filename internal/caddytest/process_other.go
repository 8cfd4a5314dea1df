//go:build !linux

package caddytest

import (
	"os/exec"
	"testing"
	"time"
)

const needsLinux = "measuring a process needs Linux"

// ThreadCPU skips the test: it needs Linux.
func ThreadCPU(t testing.TB, _ func()) time.Duration {
	t.Skip(needsLinux)
	return 0
}

func processCPU(t testing.TB, _ int) time.Duration {
	t.Skip(needsLinux)
	return 0
}

func processRSS(t testing.TB, _ int) int64 {
	t.Skip(needsLinux)
	return 0
}

func listensTwice(testing.TB, int) bool { return false }

func endWithParent(*exec.Cmd) {}
