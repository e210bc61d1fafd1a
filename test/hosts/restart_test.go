//go:build hosts && linux

package hosts

import (
	"os"
	"slices"
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

func TestAMinionRestartsItsOwnUnitAndStillReports(t *testing.T) {
	t.Parallel()
	h, states := debian.Boot(t, debian.Image{}), t.TempDir()
	if err := os.WriteFile(states+"/restart.sls", []byte(`
/etc/natron/grains:
  file.managed: [contents: "rack: r7"]
natron-minion:
  service.running: [watch: [file: /etc/natron/grains]]
afterwards:
  cmd.run: [name: systemctl is-active natron-minion | grep deactivating]
`), 0o600); err != nil {
		t.Fatal(err)
	}
	master := h.Enrol(states, t.TempDir())
	const pid = "systemctl show --value -p MainPID natron-minion"
	before := h.Sh(pid)
	if changed := master.Apply("restart").Succeed(t, "the run").Changed(); !slices.Contains(changed, "afterwards") {
		t.Errorf("changed: %s", changed)
	}
	debian.Await(t, "a new daemon answers", func() bool {
		_, answered := master.Try("host", "test.ping")
		return answered && h.Sh(pid) != before
	})
}
