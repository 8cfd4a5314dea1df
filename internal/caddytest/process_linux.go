package caddytest

import (
	"os/exec"
	"runtime"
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

// endWithParent covers a test binary that panics or times out, and so runs no clean-up.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
