package pkg

import (
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/value"
)

func TestVersionsAreReportedAndComparedAsInSalt(t *testing.T) {
	setup := calltest.New(t, nil, Functions()).Setup
	setup.Grains.Update(value.MapOf("os_family", "RedHat", "osarch", "x86_64"))
	setup.Runner = commandtest.Expect(t, commandtest.Exchange{
		Command: `rpm -qa --queryformat %{NAME} %{ARCH} %{EPOCHNUM}:%{VERSION}-%{RELEASE}\n`,
		Stdout:  "kernel x86_64 0:5.14.0-427\nkernel x86_64 0:5.14.0-70\nnginx x86_64 1:1.20.1-14\n",
	})
	s := call.NewScope(setup)
	for _, c := range []struct {
		function string
		args     value.Tuple
		want     string
	}{
		{"pkg.version", value.Tuple{"nginx"}, "'1:1.20.1-14'"},
		{"pkg.version", value.Tuple{"nosuch"}, "''"},
		{"pkg.version", value.Tuple{"ker*"}, "{'kernel': '5.14.0-70,5.14.0-427'}"},
		{"pkg.version", value.Tuple{"nosuch", "nginx"}, "{'nosuch': '', 'nginx': '1:1.20.1-14'}"},
		{"pkg.list_pkgs", value.Tuple{true}, "{'kernel': ['5.14.0-70', '5.14.0-427'], 'nginx': ['1:1.20.1-14']}"},
		{"pkg.version_cmp", value.Tuple{"1:1.0", 2.4}, "1"},
		{"pkg.version_cmp", value.Tuple{"1:1.0", 2.4, true}, "-1"},
		{"pkg.version_cmp", value.Tuple{"", "1"}, "-1"},
		{"pkg.version_cmp", value.Tuple{"1.0-3", "1.0"}, "0"},
	} {
		if got := value.Repr(s.Execute(t.Context(), call.Request{Function: c.function, Args: c.args}).Value); got != c.want {
			t.Errorf("%s%s gave %s, not %s", c.function, value.Repr(c.args), got, c.want)
		}
	}
}
