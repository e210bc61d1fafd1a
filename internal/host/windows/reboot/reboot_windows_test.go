package reboot

import (
	"testing"
	"time"

	"golang.org/x/sys/windows/registry"

	"github.com/natron-cm/natron/test/windows/wintest"
)

func TestEachSignIsSeen(t *testing.T) {
	wintest.Throwaway(t)
	for sign, leave := range map[string]struct {
		key, name string
		set       func(key registry.Key, name string) error
	}{
		ComponentServicing: {key: currentVersion + `\Component Based Servicing\RebootPending`},
		Update:             {key: currentVersion + `\WindowsUpdate\Auto Update\RebootRequired`},
		DVDReboot:          {currentVersion + `\RunOnce`, "DVDRebootSignal", func(k registry.Key, name string) error { return k.SetStringValue(name, "") }},
		JoinDomain:         {key: controlSet + `\Services\Netlogon\JoinDomain`},
		ComputerRename:     {controlSet + `\Services\Tcpip\Parameters`, "NV Hostname", func(k registry.Key, name string) error { return k.SetStringValue(name, "renamed") }},
		FileRename: {controlSet + `\Control\Session Manager`, "PendingFileRenameOperations2", func(k registry.Key, name string) error {
			return k.SetStringsValue(name, []string{`\??\C:\none`, ""})
		}},
		ServerManager: {`SOFTWARE\Microsoft\ServerManager`, "CurrentRebootAttempts", func(k registry.Key, name string) error { return k.SetDWordValue(name, 1) }},
		UpdateExe:     {`SOFTWARE\Microsoft\Updates`, "UpdateExeVolatile", func(k registry.Key, name string) error { return k.SetStringValue(name, "2") }},
		Witnessed:     {key: "SOFTWARE", set: func(registry.Key, string) error { return Witness() }},
	} {
		t.Run(sign, func(t *testing.T) {
			before, err := Signs()
			if err != nil || before[sign] && wintest.UnderWine() {
				t.Fatalf("before: %v, %v", before, err)
			}
			key, existed, err := registry.CreateKey(registry.LOCAL_MACHINE, leave.key, registry.SET_VALUE|registry.QUERY_VALUE)
			if err != nil && !wintest.UnderWine() {
				t.Skip("only Windows itself may leave this sign: ", err)
			}
			defer key.Close()
			// A sign that stayed would keep later tests from installing anything.
			if old, _, err := key.GetStringValue(leave.name); !existed {
				defer func() { _ = registry.DeleteKey(registry.LOCAL_MACHINE, leave.key) }()
			} else if err == nil {
				defer func() { _ = key.SetStringValue(leave.name, old) }()
			} else {
				defer func() { _ = key.DeleteValue(leave.name) }()
			}
			if leave.set != nil {
				err = leave.set(key, leave.name)
			}
			if after, signsErr := Signs(); err != nil || signsErr != nil || !after[sign] {
				t.Errorf("after: %v, %v, %v", after, err, signsErr)
			}
		})
	}
}

func TestTheBootIDStaysTheSame(t *testing.T) {
	wintest.Throwaway(t)
	first, err := BootID()
	if second, _ := BootID(); err != nil || first == "" || first != second {
		t.Errorf("got %q and %q, %v", first, second, err)
	}
}

func TestACountdownStartsAndCanBeStopped(t *testing.T) {
	wintest.SkipUnderWine(t, "it reports success and does nothing")
	wintest.Throwaway(t)
	if err := Initiate("проверка", 24*time.Hour, false, true); err != nil {
		t.Fatal(err)
	}
	if first, second := Abort(), Abort(); first != nil || second == nil {
		t.Errorf("stopping it gave %v, and again %v", first, second)
	}
}
