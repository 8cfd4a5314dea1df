//go:build !unix

package publish

import "io/fs"

func ownLike(string, bool, fs.FileInfo) error { return nil }

func syncDir(string) error { return nil }
