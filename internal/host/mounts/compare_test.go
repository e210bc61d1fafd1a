package mounts

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/host"
)

func TestWhichOptionsCallForARemount(t *testing.T) {
	for _, c := range []struct{ kind, has, recorded, want, differing string }{
		{"ext4", "rw,relatime", "", "defaults,nofail,exec,x-systemd.automount,_netdev", ""},
		{"ext4", "rw,noexec", "noexec", "exec,ro", "exec,noexec,ro"},
		{"ext4", "rw", "nodev", "nodev", "nodev"},
		{"ext4", "rw,nodev,discard", "nodev,discard", "defaults", "discard,nodev"},
		{"ext4", "rw", "", "acl", "acl"},
		{"ext4", "rw", "acl", "acl", ""},
		{"tmpfs", "rw,size=1048576k,mode=755", "", "size=1G,mode=0755", ""},
		{"tmpfs", "rw,size=1024k", "size=2m", "size=2m", "size=2m"},
		{"tmpfs", "rw,size=1024k", "size=10%", "size=10%", ""},
		{"nfs", "rw,vers=4.2,proto=tcp,rsize=65536", "rsize=1048576", "nfsvers=4,tcp,bg,rsize=1048576", ""},
		{"nfs", "rw,vers=4.2", "vers=4", "vers=3", "vers=3"},
	} {
		m, want := Mounted{Entry: Entry{Options: strings.Split(c.has, ",")}}, Entry{Type: c.kind, Options: strings.Split(c.want, ",")}
		got := Comparison{Recorded: strings.Split(c.recorded, ",")}.Differing(t.Context(), host.Reader{}, m, want)
		if strings.Join(got, ",") != c.differing {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}
