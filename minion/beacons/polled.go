package beacons

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

// service is one that the service beacon watches.
type service struct {
	name      string
	OnChange  bool    `arg:"onchangeonly"`
	AtStartup bool    `arg:"emitatstartup" default:"true"`
	Delay     float64 `arg:"delay"`
	Leftover  string  `arg:"uncleanshutdown"`

	_ struct{} `inert:"oncleanshutdown"`

	seen    bool
	running bool
	changed time.Time // When it changed, if that is not yet reported.
}

func (b *beacon) services() (func(context.Context), error) {
	var options struct {
		Services *value.Map `arg:"services,required"`
	}
	if err := args.Bind(&options, nil, b.Own); err != nil {
		return nil, err
	}
	var watched []*service
	for name, own := range options.Services.All() {
		s := &service{name: value.Str(name)}
		if err := bindOptions(s, own); err != nil {
			return nil, err
		}
		watched = append(watched, s)
	}
	return b.polling(func(ctx context.Context) (findings []finding, err error) {
		for _, s := range watched {
			status := b.Call(ctx, call.Request{Function: "service.status", Args: []value.Value{s.name}})
			if running, known := status.Value.(bool); !known {
				err = errors.Join(err, fmt.Errorf("%s: %s", s.name, value.Str(status.Value)))
			} else if s.isNews(running) {
				findings = append(findings, s.finding())
			}
		}
		return findings, err
	}), nil
}

func (s *service) isNews(running bool) bool {
	if s.seen && running != s.running || !s.seen && s.AtStartup {
		s.changed = time.Now()
	}
	s.seen, s.running = true, running
	if s.OnChange && (s.changed.IsZero() || time.Since(s.changed).Seconds() < s.Delay) {
		return false
	}
	s.changed = time.Time{}
	return true
}

func (s *service) finding() finding {
	status := value.MapOf("running", s.running)
	if s.Leftover != "" && !s.running {
		_, err := os.Stat(s.Leftover)
		status.Set("uncleanshutdown", err == nil)
	}
	return finding{s.name, value.MapOf(s.name, status, "service_name", s.name)}
}

// threshold is the use from which the mount points that fit a pattern are reported.
type threshold struct {
	mounts  *pyre.Regexp
	percent float64
}

func (b *beacon) disks() (func(context.Context), error) {
	var thresholds []threshold
	for mount, limit := range b.Own.All() {
		pattern, err := pyre.Compile(value.Str(mount), 0)
		if err != nil {
			return nil, err
		}
		percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(value.Str(limit), "%")), 64)
		if err != nil || !(percent >= 0 && percent <= 100) {
			return nil, fmt.Errorf("%s: want a percentage, not %s", value.Str(mount), value.Repr(limit))
		}
		thresholds = append(thresholds, threshold{pattern, percent})
	}
	if len(thresholds) == 0 {
		return nil, errors.New("want mount points, each with a percentage")
	}
	return b.polling(func(ctx context.Context) (findings []finding, err error) {
		usage := b.Call(ctx, call.Request{Function: "disk.usage", Args: []value.Value{"a"}})
		volumes, ok := usage.Value.(*value.Map)
		if !ok {
			return nil, errors.New(value.Str(usage.Value))
		}
		for _, t := range thresholds {
			found := false
			for mount, volume := range volumes.All() {
				if match, _ := t.mounts.FullMatch(value.Str(mount)); match == nil {
					continue
				}
				if used := percentUsed(volume.(*value.Map)); used >= t.percent {
					findings = append(findings, finding{"", value.MapOf("diskusage", used, "mount", mount)})
				}
				found = true
			}
			if !found {
				err = errors.Join(err, fmt.Errorf("no mount point fits %s", t.mounts))
			}
		}
		return findings, err
	}), nil
}

// percentUsed leaves out the space that is kept for root, as df does. It is NaN for a file system with no size.
func percentUsed(volume *value.Map) float64 {
	used, _ := strconv.ParseFloat(volume.Text("used"), 64)
	available, _ := strconv.ParseFloat(volume.Text("available"), 64)
	return math.Round(1000*used/(used+available)) / 10
}
