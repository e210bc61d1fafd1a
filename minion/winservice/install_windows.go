package winservice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
	"golang.org/x/sys/windows/svc/mgr"
)

const (
	poll = 100 * time.Millisecond
	// shutdownGrace is the longest that a shutdown waits for running jobs. Windows' own default is 10 seconds.
	shutdownGrace = 5 * time.Minute
)

// Install makes this program the service, to be started at boot with the given arguments, and returns where it now is.
// A service that exists is upgraded and keeps its account; it is started again if it was running.
func Install(ctx context.Context, arguments []string, start bool) (program string, err error) {
	manager, service, err := open()
	if err != nil {
		return "", err
	}
	defer manager.Disconnect()
	defer func() {
		if service != nil {
			_ = service.Close()
		}
	}()
	if service != nil {
		wasRunning, err := stop(ctx, service)
		if start = start || wasRunning; err != nil {
			return "", err
		}
	}
	if program, err = placeProgram(); err != nil {
		return "", err
	}
	if service == nil {
		service, err = manager.CreateService(Name, program, mgr.Config{
			DisplayName: "Natron minion", Description: "Takes jobs from a Natron master.", StartType: mgr.StartAutomatic, ErrorControl: mgr.ErrorNormal,
		}, arguments...)
	} else {
		line := windows.StringToUTF16Ptr(windows.ComposeCommandLine(append([]string{program}, arguments...)))
		err = windows.ChangeServiceConfig(service.Handle, windows.SERVICE_NO_CHANGE, mgr.StartAutomatic, windows.SERVICE_NO_CHANGE, line, nil, nil, nil, nil, nil, nil)
	}
	if err != nil {
		return "", fmt.Errorf("registering the service: %w", err)
	}
	if err := errors.Join(setRecovery(service), setShutdownGrace(service), removeSource(),
		eventlog.InstallAsEventCreate(Name, eventlog.Info|eventlog.Warning|eventlog.Error)); err != nil || !start {
		return program, err
	}
	if err := service.Start(); err != nil {
		return program, fmt.Errorf("starting the service: %w", err)
	}
	return program, nil
}

// Remove stops the service and deletes it. It leaves the program, the configuration and the keys.
func Remove(ctx context.Context) error {
	manager, service, err := open()
	if err != nil {
		return err
	}
	defer manager.Disconnect()
	if service != nil {
		defer service.Close()
		if _, err = stop(ctx, service); err == nil {
			err = service.Delete()
		}
		if errors.Is(err, windows.ERROR_SERVICE_MARKED_FOR_DELETE) { // It goes when the last program that has it open lets go.
			err = nil
		}
	}
	return errors.Join(err, removeSource())
}

// open gives a nil service if it is not installed.
func open() (*mgr.Mgr, *mgr.Service, error) {
	manager, err := mgr.Connect()
	if err != nil {
		return nil, nil, fmt.Errorf("connecting to the service control manager: %w", err)
	}
	service, err := manager.OpenService(Name)
	if err != nil && !errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return nil, nil, errors.Join(err, manager.Disconnect())
	}
	return manager, service, nil
}

func stop(ctx context.Context, service *mgr.Service) (wasRunning bool, err error) {
	for {
		status, err := service.Query()
		if err != nil || status.State == svc.Stopped {
			return wasRunning, err
		}
		if wasRunning = true; status.State == svc.Running {
			if _, err := service.Control(svc.Stop); errors.Is(err, windows.ERROR_DEPENDENT_SERVICES_RUNNING) || errors.Is(err, windows.ERROR_ACCESS_DENIED) {
				return true, fmt.Errorf("stopping the service: %w", err)
			}
		}
		select {
		case <-ctx.Done():
			return true, context.Cause(ctx)
		case <-time.After(poll):
		}
	}
}

// placeProgram copies this program to Program Files: whoever can write to the place that it runs from can become SYSTEM.
func placeProgram() (string, error) {
	programs, err := windows.KnownFolderPath(windows.FOLDERID_ProgramFiles, 0)
	self, selfErr := os.Executable()
	if err := errors.Join(err, selfErr); err != nil {
		return "", err
	}
	target := filepath.Join(programs, "Natron", Name+".exe")
	if from, _ := os.Stat(self); from != nil {
		if to, err := os.Stat(target); err == nil && os.SameFile(from, to) {
			return target, nil
		}
	}
	data, err := os.ReadFile(self)
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target+".new", data, 0o755))
	}
	if err != nil {
		return "", err
	}
	// A program that is still running cannot be replaced, but it can be renamed.
	_ = os.Rename(target, target+".old")
	defer os.Remove(target + ".old")
	return target, os.Rename(target+".new", target)
}

// setRecovery restarts the service whenever it fails. Windows repeats the last action for ever.
func setRecovery(service *mgr.Service) error {
	actions := []mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: 5 * time.Second}, {Type: mgr.ServiceRestart, Delay: time.Minute}}
	const forgetAfter = 24 * 60 * 60
	err := service.SetRecoveryActions(actions, forgetAfter)
	if err == nil {
		err = service.SetRecoveryActionsOnNonCrashFailures(true)
	}
	if err != nil && !errors.Is(err, windows.ERROR_INVALID_LEVEL) { // Wine does not know the second setting.
		return fmt.Errorf("setting the recovery actions: %w", err)
	}
	return nil
}

func setShutdownGrace(service *mgr.Service) error {
	milliseconds := uint32(shutdownGrace.Milliseconds()) // SERVICE_PRESHUTDOWN_INFO
	if err := windows.ChangeServiceConfig2(service.Handle, windows.SERVICE_CONFIG_PRESHUTDOWN_INFO, (*byte)(unsafe.Pointer(&milliseconds))); err != nil {
		return fmt.Errorf("setting how long a shutdown waits: %w", err)
	}
	return nil
}

func removeSource() error {
	if err := eventlog.Remove(Name); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
