//go:build unix

package grains

import (
	"cmp"
	"os"
	"os/user"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/natron-cm/natron/internal/value"
)

func kernel(g *value.Map) {
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		text := unix.ByteSliceToString
		setAll(g, "kernel", text(name.Sysname[:]), "kernelrelease", text(name.Release[:]), "kernelversion", text(name.Version[:]), "cpuarch", text(name.Machine[:]))
	}
}

func account(g *value.Map) {
	uid, gid := os.Geteuid(), os.Getegid()
	setAll(g, "uid", uid, "gid", gid, "username", "", "groupname", "", "shell", cmp.Or(os.Getenv("SHELL"), "/bin/sh"))
	if u, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		g.Set("username", u.Username)
	}
	if group, err := user.LookupGroupId(strconv.Itoa(gid)); err == nil {
		g.Set("groupname", group.Name)
	}
}
