package caddytest

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// ThreadCPU runs work and returns the CPU time of its thread alone. Outside
// Linux it skips the test.
func ThreadCPU(t testing.TB, work func()) time.Duration {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := readClock(t, unix.CLOCK_THREAD_CPUTIME_ID)
	work()
	return readClock(t, unix.CLOCK_THREAD_CPUTIME_ID) - before
}

// processCPU reads the clock that clock_getcpuclockid(3) names. It counts
// nanoseconds, where /proc counts ticks of 10 ms.
func processCPU(t testing.TB, pid int) time.Duration {
	t.Helper()
	const schedulerClock = 2
	return readClock(t, ^int32(pid)<<3|schedulerClock)
}

func readClock(t testing.TB, clock int32) time.Duration {
	t.Helper()
	var now unix.Timespec
	if err := unix.ClockGettime(clock, &now); err != nil {
		t.Fatalf("cannot read a CPU clock: %v", err)
	}
	return time.Duration(now.Nano())
}

func processRSS(t testing.TB, pid int) int64 {
	t.Helper()
	proc, err := procfs.NewProc(pid)
	if err != nil {
		t.Fatal(err)
	}
	stat, err := proc.Stat()
	if err != nil {
		t.Fatal(err)
	}
	return int64(stat.ResidentMemory())
}

// listensTwice reports whether a process has two listening sockets on one address.
func listensTwice(t testing.TB, pid int) bool {
	t.Helper()
	proc, err := procfs.NewProc(pid)
	if err != nil {
		t.Fatal(err)
	}
	files, err := proc.FileDescriptorTargets()
	if err != nil {
		t.Fatal(err)
	}
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		t.Fatal(err)
	}
	v4, err := fs.NetTCP() //nolint:staticcheck // its successor is a netlink dependency, and this is fast enough
	if err != nil {
		t.Fatal(err)
	}
	v6, _ := fs.NetTCP6() //nolint:staticcheck // as above; it fails on a machine with no IPv6
	const listening = 0x0a
	seen := map[string]bool{}
	for _, socket := range slices.Concat(v4, v6) {
		if socket.St == listening && slices.Contains(files, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			address := fmt.Sprint(socket.LocalAddr, socket.LocalPort)
			if seen[address] {
				return true
			}
			seen[address] = true
		}
	}
	return false
}

// endWithParent covers a test binary that panics or times out, and so runs no clean-up.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
