package winservice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
)

// stopHint is how long Windows is told to wait for the next sign of life from a service that is stopping.
const stopHint = 10 * time.Second

// Run is the service's process. The daemon's context ends when the service is stopped or Windows shuts
// down, and each record that it writes to events becomes one event.
func Run(ctx context.Context, daemon func(ctx context.Context, events io.Writer) error) error {
	log, err := eventlog.Open(Name)
	if err != nil {
		return fmt.Errorf("opening the event log: %w", err)
	}
	defer log.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	err = svc.Run(Name, handler{stop: stop, run: func() error {
		err := daemon(ctx, events{log})
		if err != nil {
			_ = log.Error(eventID, eventText("the minion has stopped: "+err.Error()))
		}
		return err
	}})
	if errors.Is(err, windows.ERROR_FAILED_SERVICE_CONTROLLER_CONNECT) {
		return errors.New("only Windows starts the minion with --service: use `natron-minion service install`")
	}
	return err
}

type handler struct {
	run  func() error
	stop func()
}

// Execute implements svc.Handler. An exit code other than 0 sets off the recovery actions.
func (h handler) Execute(_ []string, requests <-chan svc.ChangeRequest, changes chan<- svc.Status) (ownCode bool, code uint32) {
	status := svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown | svc.AcceptPreShutdown}
	changes <- status
	ended := make(chan error, 1)
	go func() { ended <- h.run() }()
	var tick <-chan time.Time
	for {
		select {
		case err := <-ended:
			if err != nil && tick == nil {
				return true, 1
			}
			return false, 0
		case <-tick:
			status.CheckPoint++
		case request := <-requests:
			if tick == nil && (request.Cmd == svc.Stop || request.Cmd == svc.Shutdown || request.Cmd == svc.PreShutdown) {
				h.stop()
				status, tick = svc.Status{State: svc.StopPending, CheckPoint: 1, WaitHint: uint32(stopHint.Milliseconds())}, time.Tick(time.Second)
			}
		}
		changes <- status
	}
}
