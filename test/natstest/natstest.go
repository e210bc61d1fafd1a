// Package natstest runs the stock nats-server on loopback, with the files that `natron nats-config` writes,
// so that a test of the embedded broker can be run against an external one too.
package natstest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/natscmd"
	"github.com/natron-cm/natron/test/process"
)

// Wanted reports whether a test is to use an external server: whether its name or its parent's has "ExternalServer" in it.
func Wanted(t testing.TB) bool {
	return strings.Contains(t.Name(), "ExternalServer")
}

// Again runs tests as subtests of t.
func Again(t *testing.T, tests ...func(*testing.T)) {
	for _, test := range tests {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name(), ".Test")
		t.Run(name, test)
	}
}

// program builds the unmodified main package of the nats-server module, at the version in go.mod. It is kept between runs.
var program = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	path := filepath.Join(cache, "natron", "nats-server")
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock") // Packages are tested side by side.
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	build := exec.Command("go", "build", "-o", path, "github.com/nats-io/nats-server/v2")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return path, build.Run()
})

// Server is one process, which can be started again after it has ended.
type Server struct {
	Port int
	Dir  string
	// Settings follow the address, name and folder in its configuration. By default they include natron.conf.
	Settings string

	t      testing.TB
	daemon *process.Daemon
}

// New makes a server that is not yet running.
func New(t testing.TB) *Server {
	s := &Server{Port: process.FreePort(), Dir: t.TempDir(), Settings: "include natron/natron.conf\n", t: t}
	s.daemon = process.New(t, filepath.Join(s.Dir, "output"))
	t.Cleanup(s.Kill) // It would wait for its callouts if it were asked to stop.
	return s
}

// Address is HOST:PORT.
func (s *Server) Address() string { return fmt.Sprint("127.0.0.1:", s.Port) }

// File is the path of one that Provide writes.
func (s *Server) File(name string) string { return filepath.Join(s.Dir, "natron", name) }

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Provide runs `natron nats-config` for the master with a pki_dir.
func (s *Server) Provide(pkiDir string) *Server {
	s.t.Helper()
	dir := s.t.TempDir()
	s.must(os.WriteFile(filepath.Join(dir, "master"), fmt.Appendf(nil, "pki_dir: %q\nroot_dir: %q\n", "/"+filepath.Base(pkiDir), filepath.Dir(pkiDir)), 0o600))
	defer process.Alone()()
	var said strings.Builder
	natron := cli.Program{Name: "natron", Commands: []*urfave.Command{natscmd.Command()}}
	if natron.Run(s.t.Context(), []string{"natron", "nats-config", "-c", dir, s.File("")}, cli.Streams{Out: &said, Err: &said}) != 0 {
		s.t.Fatal(said.String())
	}
	return s
}

// Edit replaces a text in one of the files that Provide has written.
func (s *Server) Edit(name, old, replacement string) {
	s.t.Helper()
	text, err := os.ReadFile(s.File(name))
	if s.must(err); !strings.Contains(string(text), old) {
		s.t.Fatalf("%s has no %q", name, old)
	}
	s.must(os.WriteFile(s.File(name), []byte(strings.Replace(string(text), old, replacement, 1)), 0o600))
}

func (s *Server) configure() string {
	path := filepath.Join(s.Dir, "nats-server.conf")
	s.must(os.WriteFile(path, fmt.Appendf(nil, "listen: %q\nserver_name: n%d\nstore_dir: %q\n%s", s.Address(), s.Port, filepath.Join(s.Dir, "store"), s.Settings), 0o600))
	return path
}

// Start returns once the server is ready.
func (s *Server) Start() *Server {
	s.t.Helper()
	path, err := program()
	s.must(err)
	const ready = "Server is ready"
	before := strings.Count(s.daemon.Log(), ready)
	s.daemon.Start(exec.Command(path, "-c", s.configure()))
	s.await(ready, before+1)
	return s
}

// Reload returns once the server has read its configuration again.
func (s *Server) Reload() {
	s.t.Helper()
	const done = "Reloaded server configuration"
	before := strings.Count(s.daemon.Log(), done)
	s.configure()
	s.daemon.Signal(syscall.SIGHUP)
	s.await(done, before+1)
}

// Kill ends the server with no warning, if it is running.
func (s *Server) Kill() { s.daemon.Kill() }

func (s *Server) await(line string, times int) {
	s.t.Helper()
	process.Eventually(s.t, "the NATS server says "+line, func() bool {
		log := s.daemon.Log()
		if strings.Contains("\n"+log, "\nnats-server: ") {
			s.t.Fatal("the NATS server has refused to start")
		}
		return strings.Count(log, line) >= times
	})
}
