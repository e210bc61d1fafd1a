package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/ca"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/external"
	"github.com/natron-cm/natron/transport/pki"
)

// This file is what differs when the masters use NATS servers that others run. One master alone is then a cluster too.

// ServerFile is the file in pki_dir with a key and chain for those servers. Each master keeps one from the current CA,
// because after a rotation no command can reach the leader until the servers have it.
const ServerFile = "nats-server.pem"

func externalOptions(cfg *config.Master, log *slog.Logger) (external.Options, error) {
	o := external.Options{Servers: cfg.NATSServers, CAFile: filepath.Join(cfg.PKIDir, ca.CertificateFile), Replicas: cfg.ClusterReplicas, Log: log}
	key, err := pki.ReadKey(filepath.Join(cfg.PKIDir, KeyFile), 1)
	if o.Key = key.Key; err == nil {
		_, err = pki.ReadCertificate(o.CAFile)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("nats_servers is set, and a file is missing (%w): run `natron nats-config` on the first master, and copy its %s and %s to any others",
			err, KeyFile, ca.CertificateFile)
	}
	return o, err
}

func (m *Member) reachOut(ctx context.Context) error {
	options, err := externalOptions(m.cfg, m.log)
	if err != nil {
		return err
	}
	servers, err := external.Start(ctx, options)
	if err == nil {
		m.Broker, m.door = servers, noDoor{}
	}
	return err
}

// noDoor is that of a follower which has no clients of its own.
type noDoor struct{}

func (noDoor) Admit(broker.Policy)      {}
func (noDoor) Shut()                    {}
func (noDoor) Kick(transport.Principal) {}

// keepServerFile writes the ServerFile, unless it is from this CA already.
func keepServerFile(cfg *config.Master, server pki.Bundle) error {
	path := filepath.Join(cfg.PKIDir, ServerFile)
	if old, err := pki.ReadKey(path, 2); err == nil && old.Certificates[1].Equal(server.Certificates[1]) {
		return nil
	}
	return server.Write(path)
}

// ServerSetup makes the files that the NATS servers need, to be kept there in a folder. On a master that is in
// no cluster, it does as Init does, and makes a CA if there is none.
func ServerSetup(cfg *config.Master, folder string) (map[string][]byte, error) {
	if len(cfg.ClusterPeers) > 0 {
		return nil, errors.New("these masters are a NATS cluster of their own: to move to another, restore a backup as a single master, and run this there")
	}
	if !Joined(cfg) {
		if err := prepareFounder(cfg); err != nil {
			return nil, err
		}
	}
	key, err := pki.ReadKey(filepath.Join(cfg.PKIDir, KeyFile), 1)
	if err != nil {
		return nil, err
	}
	server, err := pki.ReadKey(filepath.Join(cfg.PKIDir, ServerFile), 2)
	if err != nil {
		return nil, fmt.Errorf("run this on the first master, or on one that has run with nats_servers: %w", err)
	}
	return external.Setup(key.Key, server, folder)
}

func prepareFounder(cfg *config.Master) error {
	// A master that is running has the lock, and a CA that is then only read.
	if lock, err := Lock(cfg); err == nil {
		defer lock.Close()
	} else if !errors.Is(err, ErrInUse) || !exists(cfg, ca.CertificateFile) {
		return err
	}
	authority, err := ca.Open(records.FoldersOf(cfg))
	if err != nil {
		return err
	}
	presented, err := pki.EncodeTLS(authority.Server())
	if err != nil {
		return err
	}
	server, err := pki.ParseKey("the CA's certificate for servers", presented, 2)
	if err == nil {
		err = keepServerFile(cfg, server)
	}
	if err == nil && !exists(cfg, KeyFile) {
		_, err = Init(cfg)
	}
	return err
}
