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

// listen opens the API's and the metrics' ports, if they are configured, and serves them until stop is called.
func (m *master) listen(ctx context.Context) (stop func(), err error) {
	var serving sync.WaitGroup
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // Watchers stay while jobs drain.
	stop = func() {
		cancel()
		serving.Wait()
	}
	if err = m.openPorts(ctx, &serving); err != nil {
		stop()
	}
	return stop, err
}

func (m *master) openPorts(ctx context.Context, background *sync.WaitGroup) error {
	if address := m.cfg.MetricsAddress; address != "" {
		handler := m.monitor.Handler(func() int { return len(m.jobs.Active(ctx)) }, m.health)
		if err := m.serveHTTP(ctx, background, address, nil, handler); err != nil {
			return fmt.Errorf("metrics_address: %w", err)
		}
	}
	if m.cfg.APIAddress == "" {
		return nil
	}
	certificate := m.authority.ServerCertificate
	if path := m.cfg.APICertificatePath(); path != "" {
		own, err := tls.LoadX509KeyPair(path, path)
		if err != nil {
			return fmt.Errorf("api_certificate: %w", err)
		}
		certificate = func() *tls.Certificate { return &own }
	}
	handler := api.Master{
		Authorize: m.authority.Authorize, Submit: granted(m, m.submit), Attach: granted(m, m.attach),
		Watch: granted(m, m.watch), CallRunner: granted(m, m.callRunner),
	}.Handler()
	if err := m.serveHTTP(ctx, background, m.cfg.APIAddress, api.TLS(certificate), handler); err != nil {
		return fmt.Errorf("api_address: %w", err)
	}
	return nil
}

func (m *master) serveHTTP(ctx context.Context, background *sync.WaitGroup, address string, secure *tls.Config, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: slog.NewLogLogger(m.log.Handler(), slog.LevelDebug),
	}
	background.Go(func() { m.log.Debug("stopped serving", "address", address, "cause", server.Serve(listener)) })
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
