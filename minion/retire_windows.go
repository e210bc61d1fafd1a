package minion

import "os"

// notifyOfRetirement has no signal to listen for.
func notifyOfRetirement(chan<- os.Signal) {}
