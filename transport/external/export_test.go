package external

import "errors"

// LoseTouch does what follows when a server has been cut off.
func (b *Broker) LoseTouch(server string) { b.gate.Load().disown(server, errors.New("a test says so")) }
