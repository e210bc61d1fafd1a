//go:build hosts && linux

package hosts

import (
	"os"
	"slices"
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

func TestSSHExampleThroughAMaster(t *testing.T) {
	t.Parallel()
	h := debian.Boot(t, sshImage())
	example, pillar := debian.Checkout(t)+"/examples/ssh", t.TempDir()
	if err := os.CopyFS(pillar, os.DirFS(example+"/pillar")); err != nil {
		t.Fatal(err)
	}
	master := h.Enrol(example+"/states", pillar)
	master.Apply("test=True").Succeed(t, "dry run with the example's own pillar")

	key := h.Sh("ssh-keygen -q -t ed25519 -N '' -f /root/key; cat /root/key.pub")
	setUsers := func(names ...string) {
		text := "users:\n"
		for _, name := range names {
			text += "  " + name + ": {keys: ['" + key + "']}\n"
		}
		if err := os.WriteFile(pillar+"/ssh.sls", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	login := func(user string) string {
		return "ssh -q -i /root/key -o StrictHostKeyChecking=no -o BatchMode=yes " + user + "@" + debian.HostAddress + " 'id -Gn; pwd' || echo refused"
	}
	starts := func() string {
		return h.Sh("journalctl --sync; journalctl -u ssh -o cat | grep -c 'listening on 0.0.0.0'")
	}

	setUsers("admin")
	predicted := master.Apply("test=True").Succeed(t, "dry run")
	h.Expect("getent passwd admin; ls /usr/sbin | grep sshd", "")
	if applied := master.Apply().Succeed(t, "first run"); !slices.Equal(predicted.Changed(), applied.Changed()) {
		t.Errorf("the dry run predicted changes in %s, and the real run made them in %s", predicted.Changed(), applied.Changed())
	}
	h.Expect(login("admin"), "admin operators\n/home/admin")
	h.Expect("stat -c '%U %a' /home/admin /home/admin/.ssh /home/admin/.ssh/authorized_keys", "admin 750\nadmin 700\nadmin 600")
	h.Expect("sshd -T | grep allowusers", "allowusers admin")

	before := starts()
	if changed := master.Apply().Succeed(t, "second run").Changed(); len(changed) > 0 || starts() != before {
		t.Errorf("the second run changed %s, and sshd has started %s times, from %s", changed, starts(), before)
	}

	setUsers("deploy")
	master.Apply().Succeed(t, "run after the pillar edit")
	h.Expect("echo $(("+starts()+" - "+before+"))", "1")
	h.Expect(login("deploy"), "deploy operators\n/home/deploy")
	h.Expect(login("admin"), "refused")
}
