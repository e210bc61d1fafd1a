//go:build linux

package wide

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/natron-cm/natron/bench/rig"
)

// unchanged times an SLS with generated files in the place of the system's own, in this mount namespace alone.
// A dry run comes first, so that a mistake never starts a tool that would change the machine.
func (h *host) unchanged(row, sls string, states int, standIns map[string]string) error {
	for path, text := range standIns {
		h.Write(filepath.Join("system", path), text)
		if err := unix.Mount(h.Path("system", path), path, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("mounting over %s: %w", path, err)
		}
		defer unix.Unmount(path, unix.MNT_DETACH) //nolint:errcheck // The namespace ends with this program.
	}
	h.Write("srv/system.sls", sls)
	if _, err := call(h, func(ran rig.States) error { return ran.Check(states, false) }, "state.apply", "system", "test=True")(); err != nil {
		return err
	}
	h.time(row+", nothing to change", h.apply("system", states, false))
	return nil
}

func measurePackages(h *host) error {
	if _, err := exec.LookPath("apt-get"); err != nil {
		fmt.Fprintln(os.Stderr, "Packages are left out:", err)
		return nil
	}
	count := h.count(500)
	status := map[string]string{"/var/lib/dpkg/status": repeat(count, "Package: tool§\nStatus: install ok installed\n"+
		"Maintainer: none\nArchitecture: all\nVersion: 1.§-1\nDescription: a tool\n\n")}
	for _, way := range []struct {
		row, sls string
		states   int
	}{
		{"500 states", repeat(count, "tool§: pkg.installed\n"), count},
		{"500 states with a version", repeat(count, "tool§: {pkg.installed: [version: '>=1.§']}\n"), count},
		{"500 in one state", "tools:\n  pkg.installed:\n    - pkgs:\n" + repeat(count, "      - tool§\n"), 1},
		{"500 removed", repeat(count, "other§: pkg.removed\n"), count},
	} {
		if err := h.unchanged(way.row, way.sls, way.states, status); err != nil {
			return err
		}
	}
	return nil
}

func measureUsers(h *host) error {
	count := h.count(500)
	accounts := map[string]string{
		"/etc/passwd": "root:x:0:0::/root:/bin/sh\n" + repeat(count, "user§:x:10§:10§:User §:/home/user§:/bin/sh\n"),
		"/etc/shadow": repeat(count, "user§:$6$salt$hash§:20000:0:99999:7:::\n"),
		"/etc/group":  "root:x:0:\nstaff:x:50:root" + repeat(count, ",user§") + "\n" + repeat(count, "user§:x:10§:\n"),
	}
	return h.unchanged("500 users and their groups", repeat(count, "user§:\n  group.present: [gid: 10§]\n  user.present: [uid: 10§, gid: user§, "+
		"fullname: User §, shell: /bin/sh, createhome: False, password: $6$salt$hash§, groups: [staff], require: [group: user§]]\n"), 2*count, accounts)
}
