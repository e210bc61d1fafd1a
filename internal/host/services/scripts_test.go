package services

import (
	"testing"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/host/files"
)

// The real systemd, OpenRC and update-rc.d are tested in test/hosts. The output here is model-written.

func TestFreeBSDServicesAreEnabledByTheirOwnVariable(t *testing.T) {
	rcvar := func(setting string) commandtest.Exchange {
		return commandtest.Exchange{Command: "service mysql-server rcvar", Stdout: "===> mysql profile: a\n# mysql\n#\nmysql_enable=\"" + setting + "\"\n#   (default: \"\")\n"}
	}
	w := host.New(host.Platform{Kernel: "FreeBSD"}, commandtest.Expect(t, []commandtest.Exchange{
		{Command: "service mysql-server onestatus", Stdout: "mysql is not running.\n", Code: 1},
		rcvar("NO"),
		{Command: "service mysql-server onestart"},
		rcvar("NO"),
		{Command: "sysrc -s mysql-server mysql_enable=YES"},
		{Command: "pgrep -f -- mysqld", Stdout: "812\n"},
		rcvar("yes"),
	}...))
	s := Service{Name: "mysql-server"}
	if status, err := s.Status(t.Context(), w.Reader); status.Exists || err != nil {
		t.Fatalf("without a script: %+v, %v", status, err)
	}
	executable := files.Attributes{Mode: new(files.FromUnix(0o555))}
	files.Sequence(files.MkdirAll("/usr/local/etc/rc.d", executable), files.Put("/usr/local/etc/rc.d/mysql-server", files.Text(""), executable)).Foresee(w.Reader)
	expect := func(running bool, want Boot) {
		t.Helper()
		status, statusErr := s.Status(t.Context(), w.Reader)
		if boot, err := s.Boot(t.Context(), w.Reader); status.Running != running || boot != want || err != nil || statusErr != nil {
			t.Fatalf("%+v, boot %d, errors %v and %v", status, boot, statusErr, err)
		}
	}
	expect(false, Disabled)
	for _, verb := range []Verb{Start, Enable} {
		if err := s.Do(t.Context(), w, verb); err != nil {
			t.Fatal(err)
		}
	}
	s.Signature = "mysqld"
	expect(true, Enabled)
}

func TestChkconfigRegistersAScriptBeforeSettingIt(t *testing.T) {
	w := host.New(host.Platform{}, commandtest.Expect(t, commandtest.Exchange{Command: "chkconfig --add app"}, commandtest.Exchange{Command: "chkconfig app off"}))
	if err := (sysV{chkconfig: true}).do(t.Context(), w, Service{Name: "app"}, Disable); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyATypeOfUnitEndsAUnitsName(t *testing.T) {
	for name, want := range map[string]string{"php8.2-fpm": "php8.2-fpm.service", "a.timer": "a.timer", "getty@tty1": "getty@tty1.service"} {
		if got := unitName(name); got != want {
			t.Errorf("%s gave %s", name, got)
		}
	}
}
