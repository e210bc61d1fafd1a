//go:build unix

package minion

import (
	"os"
	"os/signal"
	"syscall"
)

func notifyOfRetirement(asked chan<- os.Signal) { signal.Notify(asked, syscall.SIGUSR1) }
