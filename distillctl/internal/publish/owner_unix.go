//go:build unix

package publish

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// ownLike does what this user may: root sets the owner, and a member the group.
func ownLike(path string, isDir bool, like fs.FileInfo) error {
	owner, ok := like.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	uid := int(owner.Uid)
	if uid == 0 && isDir {
		// Root needs no grant, and Caddy's user would lose the folder in its own directory.
		uid = -1
	}
	err := os.Lchown(path, uid, int(owner.Gid))
	if errors.Is(err, fs.ErrPermission) {
		err = os.Lchown(path, -1, int(owner.Gid))
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
