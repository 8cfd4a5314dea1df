package term

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestABarIsSilentOffATerminal(t *testing.T) {
	var out strings.Builder
	bar := Progress(&out, "Reading")
	bar.Set(1, 2)
	if bar.Done(); out.Len() > 0 {
		t.Errorf("wrote %q", out.String())
	}
}

func TestABarShowsItsShareAndIsClearedForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		bar := newBar(&out, "Reading")
		time.Sleep(time.Second)
		var setters sync.WaitGroup
		for range 4 {
			setters.Go(func() { bar.Set(0, 0); bar.Set(5e9, 1e10) })
		}
		setters.Wait()
		bar.Done()
		drawn := out.String()
		bar.Set(1, 2)
		if bar.Done(); !strings.Contains(drawn, "Reading  50%") || !strings.HasSuffix(drawn, "\r") || out.String() != drawn {
			t.Errorf("wrote %q", out.String())
		}
	})
}
