package broker

import (
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/transport/journal"
)

// spareRoom is the free space that is left for JetStream's own files.
const spareRoom = 4 << 20

// Storage starts JetStream in a folder, for an account that only the master is in.
func (b *Broker) Storage(folder string) (journal.Backend, error) {
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.Chmod(folder, 0o700)); err != nil {
		return journal.Backend{}, err
	}
	// Each journal has limits of its own. Without these, the server would set some from the free space.
	config := server.JetStreamConfig{StoreDir: folder, MaxMemory: 1 << 20, MaxStore: 1 << 60}
	start := func() error {
		if err := b.server.EnableJetStream(new(config)); err != nil {
			return fmt.Errorf("cannot open the store in %s: %w", folder, err)
		}
		account, err := b.server.LookupAccount(storeAccount)
		if err != nil || account.JetStreamEnabled() {
			return err
		}
		return account.EnableJetStream(nil, nil)
	}
	// After one failed write, a stream refuses all others until JetStream is started again.
	repair := func() error {
		b.repairing.Lock()
		defer b.repairing.Unlock()
		if err := b.server.ShutdownJetStream(); err != nil {
			return err
		}
		return start()
	}
	room := func(bytes int) error { return files.RequireRoom(folder, uint64(bytes)+spareRoom) }
	return journal.Backend{Conn: b.store, Room: room, Repair: repair}, start()
}
