//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/natron-cm/natron/test/process"
)

// terminal is the keyboard and the screen of an interactive shell.
type terminal struct {
	*os.File
	t *testing.T
}

func openTerminal(t *testing.T, dir, script string) terminal {
	check := world{T: t}.check
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	check(err)
	check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	check(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 50, Col: 300}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	check(err)
	far, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	defer far.Close()
	cmd := shell(t, dir, script)
	cmd.Env = append(cmd.Env, "HOME="+dir, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "ZDOTDIR="+dir, "TERM=dumb", "SALT_CONFIG_DIR="+configureFleet(t, process.FreePort()))
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = far, far, far, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(cmd.Start())
	near := os.NewFile(uintptr(fd), "terminal")
	t.Cleanup(func() { _, _ = near.Close(), cmd.Wait() })
	return terminal{near, t}
}

// until presses keys, and returns what appears before a text.
func (term terminal) until(keys, text string) string {
	term.t.Helper()
	_ = term.SetDeadline(time.Now().Add(time.Minute))
	_, err := term.WriteString(keys)
	var screen []byte
	for letter := make([]byte, 1); !strings.HasSuffix(string(screen), text); screen = append(screen, letter[0]) {
		if err == nil {
			_, err = term.Read(letter)
		}
		if err != nil {
			term.t.Fatalf("%v, after:\n%s", err, screen)
		}
	}
	return strings.TrimSuffix(string(screen), text)
}

func TestTabCompletesInRealShells(t *testing.T) {
	t.Parallel()
	dir := configureFleet(t, process.FreePort(), "web1", "db1", "odd $(id);name")
	startMaster(t, dir, "for minion in */minion; do natron call -c \"${minion%/*}\" test.ping; done")
	succeed(t, dir, `printf '%s\n' '#!/bin/sh' 'printf "BEGIN"; printf "[%s]" "$@"; echo END' >words; chmod +x words; mkdir -p .local/share/fish/generated_completions`)
	for name, start := range map[string]string{
		"bash": `echo 'PS1=READY; source <(natron completion bash); source <(natron-minion completion bash)' >.bashrc; exec bash -i`,
		"zsh":  `echo 'PS1=READY; bindkey -e; autoload compinit; compinit -uD; source <(natron completion zsh); source <(natron-minion completion zsh)' >.zshrc; exec zsh -di`,
		"fish": `exec fish -iC 'function fish_prompt; echo READY; end; set fish_autosuggestion_enabled 0; natron completion fish | source; natron-minion completion fish | source'`,
	} {
		t.Run(name, func(t *testing.T) {
			need(t, name)
			term := openTerminal(t, dir, start)
			for typed, want := range map[string]string{
				"natron valid":                           "[validate]",
				"natron validate --stri":                 "[--strict]",
				"natron validate word":                   "[words]",
				"natron -c . we":                         "[web1]",
				"natron --config-dir=. -L web1,d":        "[web1,db1]",
				"natron -c ~/ status od":                 "[odd $(id);name]",
				"natron '*' test.pin":                    "[test.ping]",
				"natron -G os:Debian state.show_highs":   "[state.show_highstate]",
				"natron -C 'a and b' cmd.run ls run":     "[runas=]",
				"natron run manage.vers":                 "[manage.versions]",
				"natron key -c . delete d":               "[db1]",
				"natron-minion call --local grains.appe": "[grains.append]",
			} {
				term.until("", "READY")
				term.until(typed+"\t\x01./words \r", "BEGIN") // Ctrl-A goes to the start of the line.
				if got := term.until("", "END"); !strings.HasSuffix(got, want) {
					t.Errorf("%s gave %s, want it to end in %s", typed, got, want)
				}
			}
		})
	}
}
