package broker

import (
	"fmt"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/transport/journal"
)

const (
	// spareRoom is the free space that is left for JetStream's own files.
	spareRoom = 4 << 20
	maxMemory = 1 << 20
	maxStore  = 1 << 60
)

// Storage implements Broker.
func (b *Embedded) Storage() (journal.Backend, error) { return b.storage() }

func (b *Embedded) openStorage() (backend journal.Backend, err error) {
	backend.Room = func(bytes int) error { return files.RequireRoom(b.options.Folder, uint64(bytes)+spareRoom) }
	if cluster := b.options.Cluster; cluster != nil {
		backend.Replicas = cluster.Replicas
	} else {
		backend.Repair = b.repair
	}
	backend.Conn, err = b.keep(store)
	return backend, err
}

// repair starts JetStream again. Until then, a stream that has failed one write refuses all others.
func (b *Embedded) repair() error {
	b.repairing.Lock()
	defer b.repairing.Unlock()
	if err := b.server.ShutdownJetStream(); err != nil {
		return err
	}
	if err := b.server.EnableJetStream(&server.JetStreamConfig{StoreDir: b.options.Folder, MaxMemory: maxMemory, MaxStore: maxStore}); err != nil {
		return fmt.Errorf("cannot open the store in %s: %w", b.options.Folder, err)
	}
	return nil
}
