package pkg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

// The real apt, dnf, zypper and pacman are tested in test/hosts. The output here is model-written.

type exchanges = []commandtest.Exchange

func scripted(t *testing.T, family, arch string, script exchanges) *statetest.Host {
	h := statetest.New(t, nil, Types())
	runner := commandtest.Expect(t, script...)
	h.Runner, runner.Missing = runner, []string{"dnf"}
	h.Grains.Update(value.MapOf("os_family", family, "osarch", arch))
	return h
}

func expectChanges(t *testing.T, results []*engine.Result, want ...string) {
	t.Helper()
	for i, r := range results {
		if got := value.Repr(r.Changes); got != want[i] || r.Status == engine.Failed {
			t.Errorf("got %s\nwant changes %s", statetest.Describe(r), want[i])
		}
	}
}

const dpkgQuery = `dpkg-query --show --showformat=${Status} ${Package} ${Architecture} ${Version} ${Provides}\n`

func TestManyPackagesWithNothingToDoStartOneProcess(t *testing.T) {
	var listing, sls strings.Builder
	for i := range 500 {
		fmt.Fprintf(&listing, "install ok installed p%d amd64 1.10-%d \n", i, i)
		fmt.Fprintf(&sls, "p%d: {pkg.installed: [version: '>=1.9']}\nq%[1]d: pkg.purged\n", i)
	}
	for _, r := range scripted(t, "Debian", "amd64", exchanges{{Command: dpkgQuery, Stdout: listing.String()}}).Apply(sls.String()) {
		if r.Changed() || r.Status == engine.Failed {
			t.Fatal(statetest.Describe(r))
		}
	}
}

func TestADryRunSeesWhatEarlierStatesWouldInstall(t *testing.T) {
	h := scripted(t, "Debian", "amd64", exchanges{
		{Command: dpkgQuery, Stdout: "install ok half-configured tool amd64 1.0 \ninstall ok installed tool i386 1.0 \n"},
		{Command: "apt-cache -q -o APT::Cmd::Pattern-Only=true policy tool", Stdout: "tool:\n  Installed: (none)\n  Candidate: 2.0\n  Version table:\n     2.0 500\n        500 file:/x Packages\n"},
	})
	expectChanges(t, h.DryRun("tool: pkg.installed\n'tool:amd64': pkg.installed\ngone: {pkg.removed: [name: tool]}"),
		"{'tool': {'old': '', 'new': '2.0'}}", "{}", "{'tool': {'old': '2.0', 'new': ''}}")
}

func TestApk(t *testing.T) {
	policy := commandtest.Exchange{Command: "apk policy musl-utils", Stdout: "musl-utils policy:\n  1.2.4-r2:\n    lib/apk/db/installed\n  1.2.5-r0:\n    https://example.com/main\n"}
	newer := commandtest.Exchange{Command: "apk version -t -- 1.2.5-r0 1.2.4-r2", Stdout: ">\n"}
	h := scripted(t, "Alpine", "x86_64", exchanges{
		{Command: "apk update"},
		{Command: "apk info -v", Stdout: "musl-utils-1.2.4-r2\n"},
		policy, newer, newer, newer, newer,
		{Command: "apk add --upgrade musl-utils", Code: 99, Stderr: "ERROR: Unable to lock database: temporary error (try again later)"},
		{Command: "apk add --upgrade musl-utils"},
		{Command: "apk info -v", Stdout: "musl-utils-1.2.5-r0\n"},
		{Command: policy.Command, Stdout: "musl-utils policy:\n  1.2.5-r0:\n    lib/apk/db/installed\n"},
		{Command: "apk del --purge musl-utils"},
		{Command: "apk info -v"},
	})
	expectChanges(t, h.Apply("musl-utils: pkg.latest\ngone: {pkg.purged: [name: musl-utils]}"),
		"{'musl-utils': {'old': '1.2.4-r2', 'new': '1.2.5-r0'}}", "{'musl-utils': {'old': '1.2.5-r0', 'new': ''}}")
}

func TestFreeBSD(t *testing.T) {
	const list = "pkg query -a %n %v %o %k"
	offer := commandtest.Exchange{Command: "pkg rquery -U %n %v %o nginx", Stdout: "nginx 1.26.2_9,3 www/nginx\n"}
	h := scripted(t, "FreeBSD", "amd64", exchanges{
		{Command: list}, offer,
		{Command: "pkg update"}, offer,
		{Command: "pkg install -y -U nginx-1.26.2_9,3"},
		{Command: list, Stdout: "nginx 1.26.2_9,3 www/nginx 0\n"},
		{Command: "pkg lock -y nginx"},
		{Command: list, Stdout: "nginx 1.26.2_9,3 www/nginx 1\n"},
		{Command: "pkg unlock -y nginx"},
		{Command: "pkg delete -y nginx"},
		{Command: list},
	})
	expectChanges(t, h.Apply("nginx: {pkg.installed: [version: 1.26*, hold: True]}\nwww/nginx: pkg.installed\ngone: {pkg.removed: [name: www/nginx, update_holds: True]}"),
		"{'nginx': {'old': '', 'new': '1.26.2_9,3'}}", "{}", "{'nginx': {'old': '1.26.2_9,3', 'new': ''}}")
}

func TestFreeBSDLocksOnePackageAtATime(t *testing.T) {
	const list = "pkg query -a %n %v %o %k"
	h := scripted(t, "FreeBSD", "amd64", exchanges{
		{Command: list, Stdout: "a 1 www/a 0\nb 1 www/b 0\n"}, {Command: "pkg lock -y a"}, {Command: "pkg lock -y b"},
	})
	if r := h.Apply("x: {pkg.installed: [pkgs: [a, b], hold: True]}")[0]; r.Changes.Len() != 2 {
		t.Errorf("got %s", statetest.Describe(r))
	}
}

func TestYumDowngradesWithACommandOfItsOwn(t *testing.T) {
	const list = `rpm -qa --queryformat %{NAME} %{ARCH} %{EPOCHNUM}:%{VERSION}-%{RELEASE}\n`
	h := scripted(t, "RedHat", "x86_64", exchanges{
		{Command: list, Stdout: "glibc i686 0:2.17-326\ngpg-pubkey (none) 0:f4a80eb5-53a7ff4b\n"},
		{Command: "yum -q versionlock list", Stdout: "0:bash-4.2.46-35.el7_9.*\n"},
		{Command: "yum -q -y list --showduplicates glibc.i686", Stdout: "Installed Packages\nglibc.i686  2.17-326  @updates\nAvailable Packages\nglibc.i686\n      2.17-317  base\n"},
		{Command: "yum -q -y downgrade glibc-2.17-317.i686"},
		{Command: list, Stdout: "glibc i686 0:2.17-317\n"},
	})
	expectChanges(t, h.Apply("glibc.i686: {pkg.installed: [version: 2.17-317, refresh: False]}"), "{'glibc.i686': {'old': '2.17-326', 'new': '2.17-317'}}")
}

func TestYumIsGivenNoEpochWithoutAnArchitecture(t *testing.T) {
	const list = `rpm -qa --queryformat %{NAME} %{ARCH} %{EPOCHNUM}:%{VERSION}-%{RELEASE}\n`
	offer := commandtest.Exchange{Command: "yum -q -y list --showduplicates nginx", Stdout: "Available Packages\nnginx.x86_64  1:1.20.1-10.el7  epel\n"}
	h := scripted(t, "RedHat", "x86_64", exchanges{
		{Command: list}, offer,
		{Command: "yum -q -y install nginx-1.20.1-10.el7"},
		{Command: list, Stdout: "nginx x86_64 1:1.20.1-10.el7\n"},
	})
	expectChanges(t, h.Apply("nginx: {pkg.installed: [version: 1.20*, refresh: False]}"), "{'nginx': {'old': '', 'new': '1:1.20.1-10.el7'}}")
}

func TestFreeBSDIsForcedToDowngrade(t *testing.T) {
	const list = "pkg query -a %n %v %o %k"
	h := scripted(t, "FreeBSD", "amd64", exchanges{
		{Command: list, Stdout: "curl 8.9 ftp/curl 0\n"},
		{Command: "pkg version -t -- 8.9 8.7", Stdout: ">\n"},
		{Command: "pkg rquery -U %n %v %o curl", Stdout: "curl 8.7 ftp/curl\n"},
		{Command: "pkg version -t -- 8.7 8.9", Stdout: "<\n"},
		{Command: "pkg install -y -U -f curl-8.7"},
		{Command: list, Stdout: "curl 8.7 ftp/curl 0\n"},
	})
	expectChanges(t, h.Apply("curl: {pkg.installed: [version: 8.7, refresh: False]}"), "{'curl': {'old': '8.9', 'new': '8.7'}}")
}
