package cluster

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/external"
	"github.com/natron-cm/natron/transport/journal"
	"github.com/natron-cm/natron/transport/pki"
)

// These are in pki_dir.
const (
	// KeyFile has the key by which masters know one another. Every master has the same.
	KeyFile = "cluster.pem"
	// FounderFile marks the one master whose CA, keys and history the cluster starts with, until it has.
	FounderFile = "cluster.founder"
	// StoreFolder is this master's copy of the cluster's data. It has the CA's key, and so is no cache.
	StoreFolder = "cluster"
)

const founderVersion = 1

type founder struct {
	Version int    `json:"version"`
	Word    string `json:"word"` // Tells this founding from any other.
}

// Init makes a cluster's key, and makes this master its founder. It returns the key's path.
func Init(cfg *config.Master) (string, error) {
	path := filepath.Join(cfg.PKIDir, KeyFile)
	if _, err := os.Stat(path); err == nil {
		return "", fmt.Errorf("this master already has a cluster's key, %s; run this on one master only, and copy that file to the others", path)
	}
	key, err := pki.NewKey()
	if err != nil {
		return "", err
	}
	// Masters compare it byte for byte, and look at no date.
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Natron cluster"}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(100, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return "", err
	}
	mark, err := json.Marshal(founder{founderVersion, rand.Text()})
	if err == nil {
		err = records.FoldersOf(cfg).Write(records.PKI+FounderFile, mark)
	}
	if err != nil {
		return "", err
	}
	return path, pki.Bundle{Key: key, Certificates: []*x509.Certificate{{Raw: der}}}.Write(path)
}

func loadKey(cfg *config.Master) (*tls.Certificate, error) {
	key, err := pki.ReadKey(filepath.Join(cfg.PKIDir, KeyFile), 1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cluster_peers is set, and the cluster's key is missing (%w): run `natron cluster init` on the first master, and copy its %s here", err, KeyFile)
	} else if err != nil {
		return nil, err
	}
	return key.TLS(), nil
}

func exists(cfg *config.Master, name string) bool {
	_, err := os.Stat(filepath.Join(cfg.PKIDir, name))
	return err == nil
}

// Joined reports whether a master's keys are in a cluster, and not in its own folders.
func Joined(cfg *config.Master) bool { return exists(cfg, KeyFile) && !exists(cfg, FounderFile) }

// CheckSingle keeps a master that has lost its cluster's settings from starting afresh.
func CheckSingle(cfg *config.Master) error {
	if Joined(cfg) {
		return fmt.Errorf("%s says that this master's keys are in a cluster, but neither cluster_peers nor nats_servers is set: set one, or restore a backup into empty folders",
			filepath.Join(cfg.PKIDir, KeyFile))
	}
	return nil
}

// found moves the founder's records and history into the cluster. On any other master it does nothing.
// It can be cut short at any point, and then starts again.
func (m *Member) found(ctx context.Context) error {
	local := records.FoldersOf(m.cfg)
	data, err := local.Read(records.PKI + FounderFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var mark founder
	if err := json.Unmarshal(data, &mark); err != nil || mark.Version != founderVersion || mark.Word == "" {
		return fmt.Errorf("%s is damaged, or is from a newer release", local.Where(records.PKI+FounderFile))
	}
	complain := m.complainer("the cluster cannot be founded yet: as many masters must be up as cluster_replicas says")
	for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		word, err := m.peer.Founder(ctx)
		switch {
		case err != nil:
		case word == mark.Word:
			m.log.Info("the cluster is founded with this master's CA, keys and history")
			return m.clearOut(local)
		case word != "":
			return fmt.Errorf("the cluster was founded by another master: to join it without this one's keys, remove %s", local.Where(records.PKI+FounderFile))
		default:
			if err = m.moveIn(ctx, local); err == nil {
				err = m.peer.Found(ctx, mark.Word)
			}
		}
		complain(err)
	}
	return ctx.Err()
}

func (m *Member) moveIn(ctx context.Context, local records.Folders) error {
	backend, err := m.Broker.Storage()
	if err == nil {
		err = journal.Drop(ctx, backend, records.Journal)
	}
	if err != nil {
		return err
	}
	shared, err := records.OpenShared(ctx, backend)
	if err != nil {
		return err
	}
	defer shared.Close()
	if err := shared.Import(local); err != nil {
		return err
	}
	return withStore(local.CacheDir, func(own journal.Backend) error { return copyJournals(ctx, own, backend, history.Journals()) })
}

// clearOut removes what has moved, so that no deleted key lingers. The mark goes last.
func (m *Member) clearOut(local records.Folders) error {
	for _, name := range records.Lasting() {
		if name == records.CACertificate || name == records.LocalOperator {
			continue
		}
		if err := local.Remove(name); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(singleStore(local.CacheDir)); err != nil {
		return err
	}
	return local.Remove(records.PKI + FounderFile)
}

// withStore opens a single master's JetStream, with no port.
func withStore(cacheDir string, work func(journal.Backend) error) error {
	server, err := broker.Start(broker.Options{Folder: singleStore(cacheDir), Unlisted: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer server.Close()
	backend, err := server.Storage()
	if err != nil {
		return err
	}
	return work(backend)
}

func copyJournals(ctx context.Context, from, to journal.Backend, names []string) error {
	for _, name := range names {
		if err := journal.Copy(ctx, from, to, name); err != nil {
			return err
		}
	}
	return nil
}

func dialStorage(ctx context.Context, cfg *config.Master) (backend journal.Backend, err error) {
	if cfg.External() {
		options, err := externalOptions(cfg, slog.New(slog.DiscardHandler))
		if err != nil {
			return backend, err
		}
		return external.DialStorage(options)
	}
	key, err := loadKey(cfg)
	if err != nil {
		return backend, err
	}
	credentials, err := pki.OperatorTLS(records.FoldersOf(cfg).Where(records.LocalOperator))
	if err != nil {
		return backend, err
	}
	credentials.Certificates = []tls.Certificate{*key}
	if backend, err = broker.DialStorage(ctx, cfg.LocalAddress(), credentials, cfg.ClusterReplicas); err != nil {
		err = fmt.Errorf("a cluster's data is read through its master, which must be running and have a leader: %w", err)
	}
	return backend, err
}

// Export writes the cluster's records and history into empty folders, as a single master keeps them.
// It reads from external servers, or else through this machine's master, which must be running.
func Export(ctx context.Context, cfg *config.Master, to records.Folders) error {
	backend, err := dialStorage(ctx, cfg)
	if err != nil {
		return err
	}
	defer backend.Conn.Close()
	return withStore(to.CacheDir, func(own journal.Backend) error {
		// The records come last, so that they have every key and secret that the history needs.
		if err := copyJournals(ctx, backend, own, streams()); err != nil {
			return err
		}
		shared, err := records.OpenShared(ctx, own)
		if err != nil {
			return err
		}
		defer shared.Close()
		return errors.Join(shared.Export(to), journal.Drop(ctx, own, records.Journal))
	})
}
