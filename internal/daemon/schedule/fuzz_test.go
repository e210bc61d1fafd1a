package schedule

import (
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/modules/test"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// FuzzTimes takes the input as a duration, and as each key that times a job. A job that is accepted must lie ahead.
func FuzzTimes(f *testing.F) {
	for _, seed := range []string{"90", "1.5d", "1h30m", "*/5 1-3 * jan mon,fri", "@every 1h", "CRON_TZ=UTC 0 0 29 2 *", "Monday 5:00 pm", "[5pm, 'tue 17:00']", "{start: 1, end: 2.5}", ".nan"} {
		f.Add(seed)
	}
	functions := call.NewTable(test.Functions())
	f.Fuzz(func(t *testing.T, text string) {
		if length, err := args.ParseDuration(text); err == nil {
			if back, err := args.ParseDuration(length.String()); length <= 0 || back != length {
				t.Errorf("%v reads back as %v, %v", length, back, err)
			}
		}
		typed, _ := saltyaml.Load(text, nil)
		for _, timing := range []*value.Map{
			value.MapOf("cron", text), value.MapOf("when", text), value.MapOf("when", typed), value.MapOf("days", typed), value.MapOf("seconds", 1, "splay", typed),
		} {
			timing.Set("function", "test.ping")
			var job Job
			if now := time.Now(); job.read(timing, functions) == nil && (!job.next(now, now).After(now) || job.Splay.draw() < 0) {
				t.Errorf("%s is next due at %v", value.Repr(timing), job.next(now, now))
			}
		}
	})
}
