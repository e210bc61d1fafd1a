package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	example "github.com/natron-cm/natron/examples/demo"
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 30 * time.Second
)

// fleet is a master and its minions, as processes that keep all their files in dir.
type fleet struct {
	dir     string
	daemons []daemon
}

type daemon struct {
	*exec.Cmd
	log   string
	ended chan struct{}
}

// start returns once every minion answers.
func (f *fleet) start(ctx context.Context, detach bool) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	port, err := freePort(ctx)
	if err != nil {
		return err
	}
	if err := os.CopyFS(f.dir, example.Files); err != nil {
		return err
	}
	err = f.launch("master", f.dir, detach, value.MapOf(
		"interface", loopback, "ret_port", port, "auto_accept", true,
		"file_roots", value.MapOf("base", value.NewList(filepath.Join(f.dir, "salt"))),
		"pillar_roots", value.MapOf("base", value.NewList(filepath.Join(f.dir, "pillar"))),
	))
	if err != nil {
		return err
	}
	if err := f.await(ctx, 0); err != nil {
		return err
	}
	ids := []string{"web1", "web2", "db1"}
	for _, id := range ids {
		dir := filepath.Join(f.dir, "minions", id)
		grains := value.MapOf("role", strings.TrimRight(id, "12"), "demo_home", filepath.Join(dir, "app"))
		if err := f.launch("minion", dir, detach, value.MapOf("id", id, "master", loopback, "master_port", port, "grains", grains)); err != nil {
			return err
		}
	}
	return f.await(ctx, len(ids))
}

func freePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback+":0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// launch writes a daemon's configuration in dir, and starts it.
func (f *fleet) launch(role, dir string, detach bool, settings *value.Map) error {
	settings.Set("root_dir", filepath.Join(dir, "root"))
	text, err := saltyaml.Dump(settings, saltyaml.Style{Layout: saltyaml.Block})
	if err = errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, role), []byte(text), 0o600)); err != nil {
		return err
	}
	d := daemon{log: filepath.Join(dir, role+".log"), ended: make(chan struct{})}
	if d.Cmd, err = cli.Self(role, "-c", dir); err != nil {
		return err
	}
	log, err := os.Create(d.log)
	if err != nil {
		return err
	}
	defer log.Close()
	if d.Stderr = log; detach {
		cli.Detach(d.Cmd)
	}
	if err := d.Start(); err != nil {
		return err
	}
	f.daemons = append(f.daemons, d)
	go func() {
		defer close(d.ended)
		_ = d.Wait() // The log says why.
	}()
	return nil
}

// await waits until the master answers, and so many minions do.
func (f *fleet) await(ctx context.Context, minions int) error {
	cfg, err := config.LoadMaster(f.dir)
	if err != nil {
		return err
	}
	for {
		answers, err := ping(ctx, cfg)
		if err == nil && answers >= minions {
			return nil
		}
		for _, d := range f.daemons {
			select {
			case <-d.ended:
				said, _ := os.ReadFile(d.log)
				return fmt.Errorf("the %s stopped (%s): %s", d.Args[1], d.ProcessState, said)
			default:
			}
		}
		if clock.Sleep(ctx, 10*time.Millisecond) != nil {
			return errors.Join(fmt.Errorf("the fleet did not come up: %d of %d minions answer", answers, minions), err)
		}
	}
}

func ping(ctx context.Context, cfg *config.Master) (answers int, err error) {
	master, err := client.Dial(ctx, cfg)
	if err != nil {
		return 0, err
	}
	defer master.Close()
	err = master.Exec(ctx, client.Job{Target: "*", Kind: "glob", Request: call.Request{Function: "test.ping"}}, func(e client.Event) {
		if e.Kind == client.Returned {
			answers++
		}
	})
	return answers, err
}

// remove ends the daemons, whose data is about to go anyway, and deletes the folder.
func (f *fleet) remove() error {
	for _, d := range f.daemons {
		_ = d.Process.Kill() // It may have ended already.
		<-d.ended
	}
	return os.RemoveAll(f.dir)
}
