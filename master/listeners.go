package master

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/natron-cm/natron/master/api"
	"github.com/natron-cm/natron/transport/wire"
)

// front is what stands behind the API's and the metrics' ports.
type front struct {
	metrics     http.Handler
	api         api.Master
	certificate func() *tls.Certificate
}

func (m *master) front(ctx context.Context) front {
	return front{
		metrics: m.monitor.Handler(func() int { return len(m.jobs.Active(ctx)) }, m.health), certificate: m.authority.ServerCertificate,
		api: api.Master{
			Authorize: m.authority.Authorize, Submit: granted(m, m.submitChecked), Attach: granted(m, m.attach),
			Watch: granted(m, m.watch), CallRunner: granted(m, m.callChecked),
		},
	}
}

// listen opens the API's and the metrics' ports, if they are configured, and serves them until stop is called.
func (d *daemon) listen(ctx context.Context, f front) (stop func(), err error) {
	var serving sync.WaitGroup
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // Watchers stay while jobs drain.
	stop = func() {
		cancel()
		serving.Wait()
	}
	if err = d.openPorts(ctx, f, &serving); err != nil {
		stop()
	}
	return stop, err
}

func (d *daemon) openPorts(ctx context.Context, f front, background *sync.WaitGroup) error {
	if address := d.cfg.MetricsAddress; address != "" {
		if err := d.serveHTTP(ctx, background, address, nil, f.metrics); err != nil {
			return fmt.Errorf("metrics_address: %w", err)
		}
	}
	if d.cfg.APIAddress == "" {
		return nil
	}
	certificate := f.certificate
	if path := d.cfg.APICertificatePath(); path != "" {
		own, err := tls.LoadX509KeyPair(path, path)
		if err != nil {
			return fmt.Errorf("api_certificate: %w", err)
		}
		certificate = func() *tls.Certificate { return &own }
	}
	if err := d.serveHTTP(ctx, background, d.cfg.APIAddress, api.TLS(certificate), f.api.Handler()); err != nil {
		return fmt.Errorf("api_address: %w", err)
	}
	return nil
}

func (d *daemon) serveHTTP(ctx context.Context, background *sync.WaitGroup, address string, secure *tls.Config, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelDebug),
	}
	background.Go(func() { d.log.Debug("stopped serving", "address", address, "cause", server.Serve(listener)) })
	background.Go(func() {
		<-ctx.Done()
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), wire.WatchWait)
		defer cancel()
		if server.Shutdown(patience) != nil {
			_ = server.Close()
		}
	})
	return nil
}
