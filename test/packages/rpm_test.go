//go:build hosts && linux

package packages

import (
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

func TestRPMsInstallUpgradeAndErase(t *testing.T) {
	t.Parallel()
	h := boot(t, debian.Image{Installed: []string{"rpm"}})
	// On Debian, rpm's database does not know who provides useradd.
	h.Expect("rpm -i --test /mnt/dist/*.rpm 2>&1 | grep -o '[^[:space:]]* is needed'", "/usr/sbin/useradd is needed")
	h.Sh("rpm -K /mnt/dist/*.rpm; rpm -i --nodeps /mnt/dist/*.rpm; rpm -V --nodeps natron natron-minion natron-salt-links")
	h.Expect("stat -c '%U:%G %a' /etc/natron/master /etc/natron/minion", "root:natron 640\nroot:root 600")
	h.Sh(`printf 'id: one\njoin_token: %s\n' "$(natron key token --master 127.0.0.1)" >>/etc/natron/minion
		systemctl enable --now natron-master natron-minion`)
	await(t, h, "salt one test.ping")

	before := h.Sh(keys)
	h.Sh("salt one cmd.run 'rpm -U --nodeps /mnt/next/*.rpm'")
	await(t, h, "salt-run manage.versions --out=yaml | grep -c ': "+next+"' | grep -x 2")
	h.Expect(keys, before)
	h.Expect("grep ^id /etc/natron/minion; systemctl is-enabled natron-master natron-minion", "id: one\nenabled\nenabled")

	// A job that removes its own minion still reports.
	h.Sh("salt one cmd.run 'rpm -e natron-minion'")
	h.Sh("rpm -e natron natron-salt-links")
	await(t, h, "! pgrep natron")
	h.Expect("find /usr /etc/systemd -name '*natron*' ! -type d; ls /var/lib/natron-master/pki/ca.key", "/var/lib/natron-master/pki/ca.key")
}
