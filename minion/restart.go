package minion

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/daemon/restart"
	"github.com/natron-cm/natron/internal/daemon/schedule"
	"github.com/natron-cm/natron/internal/host/power"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/wire"
)

// restartable makes the Run through which a job's states can order a reboot.
func restartable(cfg *config.Minion, job string, local bool, packed func() (wire.Call, error)) *restart.Run {
	return &restart.Run{Store: restart.Store(cfg.CacheDir), Origin: func() (restart.Origin, error) {
		request, err := packed()
		if err != nil {
			return restart.Origin{}, err
		}
		data, err := wire.Marshal(request)
		return restart.Origin{Job: job, Call: data, Local: local}, err
	}}
}

// goDown carries out a job's order, if it has given one. Its result must have been delivered.
func goDown(ctx context.Context, cfg *config.Minion, log *slog.Logger, job string) error {
	order, err := restart.Store(cfg.CacheDir).Owed(power.Of(ctx), job)
	if order != nil {
		log.Warn("the host is going down, as a state has ordered", "job", job, "reboot", order.Reboot, "in", order.Delay)
		err = power.Of(ctx).Shutdown(ctx, *order)
	}
	if err != nil {
		return fmt.Errorf("cannot carry out the reboot or shutdown: %w", err)
	}
	return nil
}

// goDown tells the master too if it fails, as the job's result has promised otherwise.
func (d *daemon) goDown(ctx context.Context, job string) {
	if ctx.Err() != nil {
		return // The result is still in the spool, and the next daemon goes on from there.
	}
	if err := goDown(ctx, d.cfg, d.log, job); err != nil {
		d.log.Error(err.Error(), "job", job)
		_ = uplink{d.member}.SendEvent(ctx, "natron/reboot/failed", value.MapOf("jid", job, "error", err.Error()))
	}
}

// resume finishes the run that a reboot has cut in two. It reports whether that has ordered another.
func (du *duties) resume(ctx context.Context) bool {
	suspended, err := restart.Store(du.cfg.CacheDir).Take(power.Of(ctx), func(origin restart.Origin) bool { return !origin.Local })
	var request call.Request
	if suspended != nil {
		var packed wire.Call
		if packed, err = wire.Unmarshal[wire.Call](suspended.Call); err == nil {
			request, err = packed.Request()
		}
	}
	if err != nil {
		du.log.Error("no run is resumed after the reboot", "error", err)
	}
	if err != nil || suspended == nil {
		return false
	}
	return du.runJobFrom(ctx, &schedule.Job{
		Name: "resume_after_reboot", Function: request.Function, Args: request.Args, Kwargs: request.Kwargs,
		ReturnJob: true, Metadata: value.MapOf("resumes", suspended.Job),
	}, &secret.Set{}, suspended.Finished)
}

// Restartable lets a Call's states order a reboot, and makes it take over from the same masterless call before one.
// The function that it returns carries out the order, and is for once the result has been shown.
func Restartable(ctx context.Context, cfg *config.Minion, log *slog.Logger, local bool, request call.Request) (context.Context, func() error) {
	const job = "call"
	run := restartable(cfg, job, local, func() (wire.Call, error) { return wire.PackCall(request) })
	if local && call.IsStateRun(request.Function) {
		suspended, err := run.Store.Take(power.Of(ctx), func(earlier restart.Origin) bool {
			this, err := run.Origin()
			return err == nil && earlier.Local && bytes.Equal(earlier.Call, this.Call)
		})
		if suspended != nil {
			run.Earlier = suspended.Finished
		} else if err != nil {
			log.Warn("no run is resumed after the reboot", "error", err)
		}
	}
	return restart.With(ctx, run), func() error {
		if !run.Suspended() {
			return nil
		}
		return goDown(ctx, cfg, log, job)
	}
}
