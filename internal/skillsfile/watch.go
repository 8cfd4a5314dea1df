// Package skillsfile keeps a running door's menu equal to its skills file.
package skillsfile

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"reflect"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/card"
)

// The file is polled because change notifications miss bind mounts, network
// file systems and swapped symbolic links.
const interval = 500 * time.Millisecond

// A Watcher follows one file.
type Watcher struct {
	Path  string
	Apply func([]card.Skill) error
	Log   *slog.Logger

	current []card.Skill
	problem string // the last one logged, so that it is logged once
}

// Load applies the file for the first time. A missing file is an empty menu.
func (w *Watcher) Load() error {
	skills, err := card.ReadSkills(w.Path)
	if errors.Is(err, fs.ErrNotExist) {
		w.problem = err.Error()
		w.Log.Warn("the skills file does not exist, so the menu is empty until it does", "path", w.Path)
	} else if err != nil {
		return err
	}
	w.current = skills
	return w.Apply(skills)
}

// Run polls until ctx is done.
func (w *Watcher) Run(ctx context.Context) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			w.Poll()
		}
	}
}

// Poll applies the file if it has changed. A broken one keeps the last good menu.
func (w *Watcher) Poll() {
	skills, err := card.ReadSkills(w.Path)
	missing := errors.Is(err, fs.ErrNotExist)
	if (err == nil || missing) && !reflect.DeepEqual(skills, w.current) {
		if refused := w.Apply(skills); refused != nil {
			err = refused
		} else {
			w.current = skills
			w.Log.Info("the menu changed", "path", w.Path, "skills", len(skills))
		}
	}
	switch {
	case err == nil:
		w.problem = ""
		return
	case err.Error() == w.problem:
	case missing:
		w.Log.Warn("the skills file is gone, so the menu is empty", "path", w.Path)
	default:
		w.Log.Error("the skills file is broken; keeping the last good menu", "path", w.Path, "error", err.Error())
	}
	w.problem = err.Error()
}
