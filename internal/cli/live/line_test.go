package live

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOutputGoesAboveTheLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		line := Start(&screen, func() int { return 20 })
		line.Set("a\n\x1b漢字漢字漢字")
		time.Sleep(interval + 1)
		fmt.Fprintln(line.Above(&screen), "result")
		line.Set("next")
		time.Sleep(interval)
		line.Stop()
		if want := erase + `[0.1s] a \x1b漢字漢` + erase + "result\n" + erase + "[0.2s] next" + erase; screen.String() != want {
			t.Errorf("got  %q\nwant %q", screen.String(), want)
		}
	})
}
