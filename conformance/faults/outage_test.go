package faults

import (
	"maps"
	"os/exec"
	"runtime"
	"strconv"
	"testing"

	"github.com/caddyagententry/caddy-agent-entry/internal/caddytest"
	"github.com/caddyagententry/caddy-agent-entry/internal/testenv"
	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// An outage breaks a site's store until mend is called. File modes would not
// do, since they do not bind root.
type outage struct {
	name  string
	store func(testing.TB) backend
	begin func(*site, *caddytest.Caddy) (mend func())
	// needsProcess is set if the outage cannot begin before Caddy does.
	needsProcess bool
}

var outages = []outage{
	{name: "SQLite locked", store: newSQLite, begin: func(s *site, _ *caddytest.Caddy) func() {
		db := s.store.(sqliteFile).connect(s.t)
		_, err := db.Exec("BEGIN IMMEDIATE")
		must(s.t, err)
		return func() { must(s.t, db.Close()) }
	}},
	{name: "SQLite cannot write", store: newSQLite, needsProcess: true, begin: func(s *site, c *caddytest.Caddy) func() {
		limitFileSize(s.t, c, "0")
		return func() { limitFileSize(s.t, c, "unlimited") }
	}},
	{name: "Redis down", store: newRedis, begin: func(s *site, _ *caddytest.Caddy) func() {
		server := s.store.(redisServer)
		server.Stop()
		return server.Start
	}},
	{name: "Redis full", store: newRedis, begin: func(s *site, _ *caddytest.Caddy) func() {
		server := s.store.(redisServer)
		server.CLI("config", "set", "maxmemory", "1")
		return func() { server.CLI("config", "set", "maxmemory", "0") }
	}},
}

func limitFileSize(t testing.TB, c *caddytest.Caddy, soft string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("limiting another process needs Linux")
	}
	if out, err := exec.Command(testenv.Program(t, "prlimit"), "--pid", strconv.Itoa(c.PID()), "--fsize="+soft+":").CombinedOutput(); err != nil {
		t.Fatalf("prlimit: %v: %s", err, out)
	}
}

func TestAStoreThatFailsForwardsNothingAndRecovers(t *testing.T) {
	t.Parallel()
	for _, o := range outages {
		t.Run(o.name+" while running", func(t *testing.T) { o.test(t, false) })
		if !o.needsProcess {
			t.Run(o.name+" at start-up", func(t *testing.T) { o.test(t, true) })
		}
	}
}

func (o outage) test(t *testing.T, atStartUp bool) {
	t.Parallel()
	s := newSite(t, o.store(t), caddytest.Echo)
	c, door := s.start("")
	before := newDelegate(door)
	caddytest.Answered(t, door, before.first)

	if atStartUp {
		c.Stop()
	}
	mend := o.begin(s, c)
	if atStartUp {
		c.Restart()
	}
	during := newDelegate(door)
	caddytest.WantRefusal(t, door, during.first, wire.CodeInternal)
	codes := atOnce(t, []*visitor.Door{door}, 16, func() visitor.Knock { return caddytest.FromStranger(door, "hello") })
	if want := map[int]int{wire.CodeInternal: 16}; !maps.Equal(codes, want) {
		t.Errorf("got the codes %v, want %v", codes, want)
	}
	c.WaitLog(`"error"`, "could not be recorded")
	wantCardAndPage(t, c)
	s.reload(c, "")
	wantCardAndPage(t, c)
	s.wantCalls(1)

	mend()
	// The refusal used no id, so the very same knock gets in.
	code := wire.CodeInternal
	caddytest.Eventually(t, "the door to recover", func() bool {
		code = codeOf(t, door, during.first)
		return code != wire.CodeInternal
	})
	if code != answered {
		t.Fatalf("after the outage its knock got %d", code)
	}
	s.wantCalls(2)
	s.wantRemembered(door, map[string]delegate{before.first.MessageID: before, during.first.MessageID: during})
}

func TestAKnockDoesNotWaitForARedisThatHangs(t *testing.T) {
	t.Parallel()
	server := newRedis(t).(redisServer)
	s := newSite(t, server, caddytest.Echo)
	c, door := s.start("")
	caddytest.WantEcho(t, door, "before")

	server.CLI("client", "pause", strconv.FormatInt(2*caddytest.Patience.Milliseconds(), 10), "write")
	caddytest.WantRefusal(t, door, caddytest.FromStranger(door, "during"), wire.CodeInternal)
	wantCardAndPage(t, c)
	server.CLI("client", "unpause")
	caddytest.WantEcho(t, door, "after")
	s.wantCalls(2)
}
