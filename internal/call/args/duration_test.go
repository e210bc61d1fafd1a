package args_test

import (
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call/args"
)

func TestABareNumberIsSeconds(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1": time.Second, "90": 90 * time.Second, "0.5": 500 * time.Millisecond, "30m": 30 * time.Minute, "7d": 7 * 24 * time.Hour, "0.5d": 12 * time.Hour,
	} {
		if got, err := args.ParseDuration(text); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "0", "-1", "1dd", "1e30", "nan", "soon"} {
		if got, err := args.ParseDuration(text); err == nil {
			t.Errorf("%q gives %s", text, got)
		}
	}
}
