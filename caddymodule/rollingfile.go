package caddymodule

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"

	"github.com/caddyserver/caddy/v2/modules/logging"
)

// rollingFile is Caddy's file writer, opened again when its options change or
// an earlier attempt failed.
type rollingFile struct {
	mu      sync.Mutex
	options logging.FileWriter
	out     io.WriteCloser
}

func (f *rollingFile) configure(options logging.FileWriter) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.out != nil && reflect.DeepEqual(options, f.options) {
		return nil
	}
	f.options = options
	return errors.Join(f.close(), f.open())
}

func (f *rollingFile) open() (err error) {
	if f.out, err = f.options.OpenWriter(); err != nil {
		return err
	}
	// A crash can leave half a line, which would spoil the next row too.
	if endsInsideLine(f.options.Filename) {
		_, err = f.out.Write([]byte("\n"))
	}
	return err
}

func endsInsideLine(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var last [1]byte
	if _, err := f.Seek(-1, io.SeekEnd); err != nil {
		return false
	}
	_, err = f.Read(last[:])
	return err == nil && last[0] != '\n'
}

func (f *rollingFile) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.out == nil {
		if err := f.open(); err != nil {
			return 0, err
		}
	}
	return f.out.Write(p)
}

func (f *rollingFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.close()
}

func (f *rollingFile) close() error {
	out := f.out
	if f.out = nil; out == nil {
		return nil
	}
	return out.Close()
}
