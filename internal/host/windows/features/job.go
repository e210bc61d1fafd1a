package features

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// Job is the requests that bring features to a wanted state, in order.
type Job []Request

// unmet narrows the request to what is not yet so.
func (r Request) unmet(ctx context.Context, h host.Reader) (_ Request, err error) {
	r.Features, err = r.Find(ctx, h, Names(r.Features))
	r.Features = slices.DeleteFunc(r.Features, func(f Feature) bool { return f.Installed() == r.Install })
	return r, err
}

// Unmet narrows the job to what is not yet so.
func (j Job) Unmet(ctx context.Context, h host.Reader) (left Job, err error) {
	for _, r := range j {
		if r, err = r.unmet(ctx, h); err != nil {
			return nil, err
		} else if len(r.Features) > 0 {
			left = append(left, r)
		}
	}
	return left, nil
}

// Report is what a job did.
type Report struct {
	Changed                  []Feature // As they are now. Windows may add and remove more than was asked for.
	RestartNeeded, Restarted bool
}

// Run does what is left of each request in turn, as adding one feature may bring another that is excluded.
// It reports what changed even if it fails.
func (j Job) Run(ctx context.Context, s *call.Scope, w host.Writer) (report Report, err error) {
	if len(j) == 0 {
		return report, nil
	}
	before, err := j[0].List(ctx, w.Reader)
	for i := 0; i < len(j) && err == nil; i++ {
		var r Request
		var restart bool
		if r, err = j[i].unmet(ctx, w.Reader); err == nil {
			restart, err = r.apply(ctx, w)
		}
		report.RestartNeeded = report.RestartNeeded || restart
	}
	after, listErr := j[0].List(ctx, w.Reader)
	for _, now := range after {
		if slices.ContainsFunc(before, func(f Feature) bool { return f.Name == now.Name && f.Installed() != now.Installed() }) {
			report.Changed = append(report.Changed, now)
		}
	}
	if err = errors.Join(err, listErr); err == nil && report.RestartNeeded && j[0].restart {
		_, err = s.Invoke(ctx, call.Request{Function: "system.reboot"})
		report.Restarted = err == nil
	}
	return report, err
}

// Confirm fails if anything is left to do.
func (j Job) Confirm(ctx context.Context, w host.Writer) error {
	left, err := j.Unmet(ctx, w.Reader)
	if len(left) > 0 {
		return fmt.Errorf("Windows reported success, but these are not as wanted: %s", strings.Join(Names(left[0].Features), ", "))
	}
	return err
}

// Foresee records, in a dry run, what Run would have done.
func (j Job) Foresee(h host.Reader) {
	for _, r := range j {
		for _, f := range r.Features {
			if f.State = "Available"; r.Install {
				f.State = "Installed"
			}
			win32.Foresee(h, r.key(f.Name), &f)
		}
	}
}
