package pkg

import (
	"runtime"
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

func TestFilesAndOwnersOfScriptedManagers(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its paths have drives")
	}
	const script = `
		pkg.file_dict my-tool => {'errors': [], 'packages': {'my-tool': ['/bin/tool']}}
		pkg.owner /bin/tool /nosuch => {'/bin/tool': 'my-tool', '/nosuch': ''}
		pkg.owner path=--all => ERROR not an absolute path
		pkg.autoremove True => `
	for family, c := range map[string]struct {
		unneeded  string
		exchanges []commandtest.Exchange
	}{
		"Alpine": {"[]", []commandtest.Exchange{
			{Command: "apk info -v", Stdout: "my-tool-1.0-r0\n"},
			{Command: "apk info -L my-tool", Stdout: "my-tool-1.0-r0 contains:\nbin/tool\n\n"},
			{Command: "apk info -q --who-owns /bin/tool", Stdout: "my-tool\n"},
			{Command: "apk info -q --who-owns /nosuch", Code: 1},
		}},
		"FreeBSD": {"['libffi']", []commandtest.Exchange{
			{Command: "pkg query -a %n %v %o %k", Stdout: "my-tool 1.0 misc/my-tool 0\n"},
			{Command: "pkg query %Fp my-tool", Stdout: "/bin/tool\n"},
			{Command: "pkg which -q /bin/tool", Stdout: "my-tool-1.0\n"},
			{Command: "pkg which -q /nosuch", Code: 1},
			{Command: "pkg autoremove -n", Code: 1, Stdout: "Installed packages to be REMOVED:\n\tlibffi: 3.4.4\n\nNumber of packages to be removed: 1\n"},
		}},
	} {
		setup := calltest.New(t, nil, Functions()).Setup
		setup.Grains.Set("os_family", family)
		setup.Runner = commandtest.Expect(t, c.exchanges...)
		calltest.Expect(t, call.NewScope(setup), script+c.unneeded)
	}
}
