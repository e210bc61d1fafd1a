package cli

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strconv"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/files"
)

// DaemonFlags are the flags of the master and the minion.
func DaemonFlags() []urfave.Flag {
	return append(ConfigFlags("l"),
		Switch("daemon d", "run in the background"),
		Sets("user", Text("user u", "run as `USER`")),
		Sets("pidfile", Text("pid-file", "write the process id to `FILE`")),
		Switch("disable-keepalive", ""),
	)
}

// serve runs a daemon: in the background if asked, as the configured user, with its log and pid files.
func serve(c *urfave.Context, cfg *config.Common, run func(*slog.Logger) error) error {
	if c.Args().Present() {
		return Usagef("unexpected argument %q", c.Args().First())
	}
	if c.Bool("daemon") {
		again, err := Self(append(os.Args[1:], "--daemon=false")...)
		if err != nil {
			return err
		}
		again.Args[0] = os.Args[0]
		Detach(again)
		return again.Start()
	}
	earlier, _ := os.ReadFile(cfg.PIDFile)
	pidErr := writePID(cfg.PIDFile, strconv.Itoa(os.Getpid())+"\n")
	// The log is opened as the user, who could otherwise point a link at any file of root's.
	err := BecomeUser(cfg)
	if err == nil {
		log := NewLogger(cfg, c.App.ErrWriter, true)
		if pidErr != nil {
			log.Warn("cannot write pidfile", "error", pidErr)
		}
		if err = run(log); err != nil && c.IsSet("daemon") {
			log.Error("stopped", "error", err) // In the background, nobody sees standard error.
		}
	}
	// A daemon that could not start, most often because one is running, leaves that one's file.
	if err != nil && earlier != nil {
		_ = writePID(cfg.PIDFile, string(earlier))
	} else {
		_ = os.Remove(cfg.PIDFile)
	}
	return err
}

func writePID(path, text string) error {
	if err := makeParent(path); err != nil {
		return err
	}
	return files.WriteAtomic(path, []byte(text), 0o644)
}

// Self prepares to run this executable again.
func Self(words ...string) (*exec.Cmd, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program: %w", err)
	}
	return exec.Command(path, words...), nil //nolint:noctx // It may outlive this process.
}
