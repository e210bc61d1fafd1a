// Package brokertest gives tests a real JetStream, with no port.
package brokertest

import (
	"log/slog"
	"testing"

	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/journal"
)

// Storage lasts until the test ends.
func Storage(t testing.TB) journal.Backend {
	t.Helper()
	server, err := broker.Start(broker.Options{Unlisted: true, Folder: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	backend, err := server.Storage()
	if err != nil {
		t.Fatal(err)
	}
	return backend
}

// Shared is Storage as the masters of a cluster use it, though with one copy.
func Shared(t testing.TB) journal.Backend {
	backend := Storage(t)
	backend.Replicas, backend.Repair = 1, nil
	return backend
}
