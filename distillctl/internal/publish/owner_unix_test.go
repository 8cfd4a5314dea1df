//go:build unix

package publish

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestTheHowToIsAsReadableAsTheMenuAndTheRestIsPrivate(t *testing.T) {
	s := newService(t, hours)
	propose(t, s, better)
	uid, gid := os.Getuid(), os.Getgid()
	if uid == 0 { // as under sudo
		uid, gid = 4321, 4322
	}
	ok(t, os.Chown(s.Site.SkillsFile, uid, gid))
	ok(t, os.Chmod(s.Site.SkillsFile, 0o640))
	succeeds(t)(s.Publish(t.Context()))
	for name, mode := range map[string]fs.FileMode{
		"": 0o640, ".d": 0o750, ".d/SKILL.md": 0o640, ".d/audit.jsonl": 0o600, ".d/provenance.json": 0o600,
		".d/lock": 0o600, ".d/records": 0o700, ".d/history/000002.json": 0o600,
	} {
		info, err := os.Stat(s.Site.SkillsFile + name)
		ok(t, err)
		if owner := info.Sys().(*syscall.Stat_t); info.Mode().Perm() != mode || int(owner.Uid) != uid || mode&0o040 != 0 && int(owner.Gid) != gid {
			t.Errorf("skills.json%s is %v %d:%d", name, info.Mode(), owner.Uid, owner.Gid)
		}
	}
}

func TestALinkedSkillsFileIsWrittenThrough(t *testing.T) {
	s := newService(t)
	target := filepath.Join(t.TempDir(), "menu.json")
	ok(t, os.Symlink(target, s.Site.SkillsFile))
	succeeds(t)(s.Add(t.Context(), hours))
	s.Site.SkillsFile = target
	wantMenu(t, s, hours)
}
