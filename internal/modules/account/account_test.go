package account

import (
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/value"
)

func TestUserInfoHasTheKeysOfTheKernelThatTheGrainsName(t *testing.T) {
	const common = "{'gid': 70000, 'groups': ['far', 'near'], 'home': '/home/r', 'name': 'remote.user', 'passwd': '*', 'shell': '/bin/sh', " +
		"'uid': 70001, 'fullname': 'R', 'roomnumber': '12', 'workphone': '', 'homephone': ''"
	for kernel, want := range map[string]string{"Linux": common + ", 'other': 'a,b'}", "FreeBSD": common + "}"} {
		setup := calltest.New(t, nil, Functions()).Setup
		setup.Grains.Set("kernel", kernel)
		setup.Runner = commandtest.Expect(t, []commandtest.Exchange{
			{Command: "getent passwd remote.user", Stdout: "remote.user:*:70001:70000:R,12,,,a,b:/home/r:/bin/sh\n"},
			{Command: "id -G -- remote.user", Stdout: "70000 70002\n"},
			{Command: "getent group 70000", Stdout: "near:*:70000:\n"},
			{Command: "getent group 70002", Stdout: "far:*:70002:remote.user\n"},
		}...)
		result := call.NewScope(setup).Execute(t.Context(), call.Request{Function: "user.info", Args: value.Tuple{"remote.user"}})
		if got := value.Repr(result.Value); got != want {
			t.Errorf("on %s\n got: %s\nwant: %s", kernel, got, want)
		}
	}
}
