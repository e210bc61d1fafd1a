// Package cluster owns a master's place among masters: its broker, where its records and jobs are kept,
// and when it is its turn to lead. A single master is the case with one turn that never ends.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/fileserver"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/peers"
)

// ErrInUse means that another process, usually the running master, has the keys open.
var ErrInUse = errors.New("another Natron process is using this pki_dir")

// Lock makes this process the only one that works on a pki_dir, until the lock is closed.
func Lock(cfg *config.Master) (*flock.Flock, error) {
	if err := os.MkdirAll(cfg.PKIDir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(cfg.PKIDir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w: %s", ErrInUse, cfg.PKIDir)
	}
	return lock, nil
}

// Member is a running master.
type Member struct {
	Broker broker.Broker
	Name   string // Among the masters; empty if there are no others.

	cfg  *config.Master
	log  *slog.Logger
	lock *flock.Flock
	peer *peers.Peer // Nil for a single master.
	// door is that of the clients which are this master's alone.
	door     peers.Door
	surveyor *fileserver.Surveyor
}

// Join starts a master's broker. No client gets in until there is a Term.
func Join(ctx context.Context, cfg *config.Master, log *slog.Logger) (*Member, error) {
	lock, err := Lock(cfg)
	// A key command holds the lock for a moment; a second master holds it for good.
	for giveUp := time.Now().Add(3 * time.Second); errors.Is(err, ErrInUse) && ctx.Err() == nil && time.Now().Before(giveUp); {
		time.Sleep(20 * time.Millisecond)
		lock, err = Lock(cfg)
	}
	if errors.Is(err, ErrInUse) {
		return nil, fmt.Errorf("%w; stop the master that is running, or give this one a root_dir and a ret_port of its own", err)
	} else if err != nil {
		return nil, err
	}
	m := &Member{cfg: cfg, log: log, lock: lock}
	if err := m.start(ctx); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Member) start(ctx context.Context) error {
	if !m.cfg.Clustered() {
		if err := CheckSingle(m.cfg); err != nil {
			return err
		}
		return m.embed(singleStore(m.cfg.CacheDir), nil)
	}
	host, err := os.Hostname()
	if m.Name = cmp.Or(m.cfg.ClusterMember, host); m.Name == "" {
		return fmt.Errorf("cluster_member is not set: %w", err)
	}
	if m.surveyor, err = fileserver.NewSurveyor(m.cfg); err != nil {
		return err
	}
	if m.cfg.External() {
		err = m.reachOut(ctx)
	} else {
		err = m.embedInCluster()
	}
	if err != nil {
		return err
	}
	backend, err := m.Broker.Storage()
	if err == nil {
		m.peer, err = peers.New(m.Name, backend)
	}
	return err
}

func (m *Member) embedInCluster() error {
	key, err := loadKey(m.cfg)
	if err != nil {
		return err
	}
	return m.embed(filepath.Join(m.cfg.PKIDir, StoreFolder), &broker.Cluster{
		Name: m.cfg.ClusterID, Member: m.Name, Port: m.cfg.ClusterPoolPort, Peers: m.cfg.ClusterPeers, Replicas: m.cfg.ClusterReplicas, Key: key,
	})
}

func (m *Member) embed(folder string, cluster *broker.Cluster) error {
	embedded, err := broker.Start(broker.Options{Host: m.cfg.Interface, Port: m.cfg.RetPort, Folder: folder, Cluster: cluster, Log: m.log})
	if err == nil {
		m.Broker, m.door = embedded, embedded
	}
	return err
}

// SingleStore is the folder in cachedir where a single master keeps its jobs.
const SingleStore = "store"

func singleStore(cacheDir string) string { return filepath.Join(cacheDir, SingleStore) }

// Close stops the broker, and gives up the pki_dir.
func (m *Member) Close() {
	if m.Broker != nil {
		m.Broker.Close()
	}
	_ = m.lock.Close()
}

// Duties is called as a master begins to follow, and what it returns as that ends.
type Duties func(*peers.Follower) (end func(), err error)

// Lead returns once it is this master's turn, and follows the leader until then. The Term must be closed.
func (m *Member) Lead(ctx context.Context, duties Duties) (*Term, error) {
	if m.peer == nil {
		return m.open(ctx, nil)
	}
	for {
		lease, err := m.follow(ctx, duties)
		if err != nil {
			return nil, err
		}
		term, err := m.open(ctx, lease)
		if !errors.Is(err, ErrDeposed) {
			return term, err
		}
		m.log.Warn("this master could not begin to lead", "cause", err)
	}
}

func (m *Member) follow(ctx context.Context, duties Duties) (*peers.Term, error) {
	follower := &peers.Follower{Peer: m.peer, Door: m.door, Log: m.log, Install: m.install, Answer: m.answer}
	end, err := duties(follower)
	if err != nil {
		return nil, err
	}
	defer end()
	waiting, stop := context.WithCancelCause(ctx)
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		stop(follower.Run(waiting))
	}()
	defer func() { stop(nil); <-followed }()
	if err := m.found(waiting); err != nil {
		return nil, err
	}
	lease, err := m.peer.Await(waiting, m.complainer("the cluster has no leader: most of its masters must be up, and one must have run `natron cluster init`"))
	if err != nil {
		return nil, cmp.Or(context.Cause(waiting), err)
	}
	return lease, nil
}

// complainer makes a function that logs errors once they have lasted for longer than an election, and then seldom.
func (m *Member) complainer(message string) func(error) {
	const patience, again = 12 * time.Second, time.Minute
	due := time.Now().Add(patience)
	return func(err error) {
		if now := time.Now(); err == nil {
			due = time.Time{}
		} else if due.IsZero() {
			due = now.Add(patience)
		} else if now.After(due) {
			due = now.Add(again)
			m.log.Warn(message, "cause", err)
		}
	}
}
