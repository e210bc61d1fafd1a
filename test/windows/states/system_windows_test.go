package states

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/text/encoding/unicode"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/command/powershell"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/test/windows/wintest"
)

// TestMain makes the test program a service that does nothing, when it is started as one.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "as-service" {
		os.Exit(m.Run())
	}
	if err := svc.Run("idle", idle{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type idle struct{}

func (idle) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (bool, uint32) {
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop}
	for request := range requests {
		if request.Cmd == svc.Stop {
			break
		}
	}
	return false, 0
}

func realHost(t *testing.T) windowsHost {
	wintest.Throwaway(t)
	return newHost(t, nil)
}

func output(t *testing.T, spec command.Spec) string {
	t.Helper()
	result, err := command.System{}.Run(t.Context(), spec)
	if err != nil || result.Err() != nil {
		t.Fatal(err, result.Err())
	}
	return strings.TrimSpace(result.Stdout)
}

func ask(t *testing.T, script string) string {
	t.Helper()
	return output(t, powershell.Command("", script))
}

func readUTF16(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// export gives what reg.exe has of a key, with long lines joined.
func export(t *testing.T, key string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "key.reg")
	output(t, command.Spec{Argv: []string{"reg.exe", "export", key, file}})
	return strings.ReplaceAll(readUTF16(t, file), "\\\r\n  ", "")
}

func (h windowsHost) answer(function string, arguments ...value.Value) string {
	h.t.Helper()
	result, err := call.NewScope(h.Setup).Invoke(h.t.Context(), call.Request{Function: function, Args: arguments})
	if err != nil {
		h.t.Fatal(err)
	}
	return value.Str(result.Value)
}

func TestTheRealRegistry(t *testing.T) {
	h := realHost(t)
	registryStory(h, func() {
		holds(t, export(t, `HKLM\SOFTWARE\NatronTest`), `"Имя"="值 😀"`, `@="None"`, `"DWord"=dword:ffffffff`, `"Binary"=hex:00,ff,10`, `"Expand"=hex(2):25,00`,
			`"Multi"=hex(7):61,00,00,00,31,04,00,00,30,00,30,00,37,00,00,00,00,00`, `"QWord"=hex(b):ff,ff,ff,ff,ff,ff,ff,ff`, `"Nothing"=hex(0):`, `\Ключ\Empty]`)
		holds(t, export(t, `HKLM\SOFTWARE\WOW6432Node\NatronTest`), `"Имя"="narrow"`)
	})
}

func TestALongValueAndAnImportedFile(t *testing.T) {
	h, long := realHost(t), strings.Repeat("я", 100_000)
	h.Conform(`HKCU\NatronTest: {reg.present: [vname: Long, vdata: ` + long + `]}`)
	file := filepath.Join(h.Work, "one key.reg")
	output(t, command.Spec{Argv: []string{"reg.exe", "export", `HKCU\NatronTest`, file}})
	h.Conform(`HKCU\NatronTest: reg.key_absent`)
	h.answer("reg.import_file", file)
	h.keeps(`HKCU\NatronTest: {reg.present: [vname: Long, vdata: ` + long + `]}`)
	h.Conform(`HKCU\NatronTest: reg.key_absent`)
}

func TestARealLinkIsRemovedAndItsTargetStays(t *testing.T) {
	h := realHost(t)
	const target = `HKLM\SOFTWARE\NatronTarget\Below: {reg.present: [vname: a, vdata: b]}`
	h.Conform(target + "\nHKLM\\SOFTWARE\\NatronLinks: reg.present")
	const createLink, typeLink = 2, 6
	var wide win32.Wide
	var link registry.Key
	to := utf16.Encode([]rune(`\Registry\Machine\SOFTWARE\NatronTarget`))
	err := win32.Status("advapi32.dll", "RegCreateKeyExW", uintptr(registry.LOCAL_MACHINE), uintptr(unsafe.Pointer(wide.Of(`SOFTWARE\NatronLinks\Link`))),
		0, 0, createLink, registry.ALL_ACCESS, 0, uintptr(unsafe.Pointer(&link)), 0)
	if err == nil {
		err = errors.Join(win32.Status("advapi32.dll", "RegSetValueExW", uintptr(link), uintptr(unsafe.Pointer(wide.Of("SymbolicLinkValue"))),
			0, typeLink, uintptr(unsafe.Pointer(&to[0])), uintptr(2*len(to))), link.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	h.expect(`reg.key_exists HKLM SOFTWARE\NatronLinks\Link\Below => True`)
	h.Conform(`HKLM\SOFTWARE\NatronLinks: reg.key_absent`)
	h.keeps(target)
	h.Conform(`HKLM\SOFTWARE\NatronTarget: reg.key_absent`)
}

func TestLaterCommandsGetTheRealPath(t *testing.T) {
	h := realHost(t)
	results := h.Apply(`{'C:\Natron1': win_path.exists, 'C:\Natron2': win_path.exists, 'echo %PATH%': cmd.run}`)
	holds(t, value.Str(results[2].Value()), `C:\\Natron1`, `C:\\Natron2`)
	h.Conform(`{'C:\Natron1': win_path.absent, 'C:\Natron2': win_path.absent}`)
}

func TestAKeyGetsItsEntriesBeforeItsValue(t *testing.T) {
	h := realHost(t)
	const guests = `HKLM\SOFTWARE\NatronACL\Ключ: {reg.present: [vname: a, vdata: b, win_perms: {Guests: {perms: %s, applies_to: this_key_only}}]}`
	h.refuses(`HKLM\SOFTWARE\NatronACL\Ключ: {reg.present: [vname: a, vdata: b, win_owner: nobody]}`, "no account")
	h.expect(`reg.key_exists HKLM SOFTWARE\NatronACL => False`)
	h.Conform(fmt.Sprintf(guests, "read"))
	holds(t, value.Str(h.Conform(fmt.Sprintf(guests, "full_control"))[0].Changes), `'added': ['allow BUILTIN\\Guests: full_control`, `'removed': ['allow BUILTIN\\Guests: read`)
	h.Conform(`HKLM\SOFTWARE\NatronACL: reg.key_absent`)
}

func TestTheRealEnvironment(t *testing.T) {
	environmentStory(realHost(t), func() {
		stored := strings.ToUpper(export(t, `HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment`))
		holds(t, stored, `"NATRON_ДОМ"=HEX(2):25,00`, `"PATH"=HEX(2):43,00,3A,00,5C,00,4E,00`)
		holds(t, export(t, `HKCU\Environment`), `"NATRON_OWN"="x"`)
	})
}

// serviceProgram copies the test program to a folder with a space in its name, which every account may read.
func serviceProgram(t *testing.T) string {
	folder := filepath.Join(os.Getenv("ProgramFiles"), "Natron "+t.Name())
	program, err := os.ReadFile(os.Args[0])
	if err == nil {
		err = errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, "idle.exe"), program, 0o755))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) }) // Its process may outlast its service by a moment.
	return filepath.Join(folder, "idle.exe")
}

func TestARealService(t *testing.T) {
	h := realHost(t)
	common := `bin_path: '` + serviceProgram(t) + `', exe_args: as-service`
	h.Conform(`
NatronСлужба: {service.present: [` + common + `, display_name: Служба 測試, description: Для теста]}
run: {service.running: [name: NATRONСлужба, enable: True]}`)
	const key = `HKLM\SYSTEM\CurrentControlSet\Services\NatronСлужба`
	holds(t, export(t, key), `"DisplayName"="Служба 測試"`, `"Description"="Для теста"`, `"Start"=dword:00000002`)
	holds(t, h.answer("service.info", "NatronСлужба"), `'Status': 'Running'`, `'ServiceAccount': 'LocalSystem'`, `idle.exe" as-service`)
	holds(t, h.answer("service.get_all"), "'NatronСлужба'")
	h.expect(`
		service.restart NatronСлужба => True
		service.status NatronСлужба => True
		service.get_service_name natronслужба => {'Служба 測試': 'NatronСлужба'}`)
	h.Conform(`NatronСлужба: {service.dead: [enable: False]}`)
	h.Conform(`NatronСлужба: service.running`)
	holds(t, export(t, key), `"Start"=dword:00000004`)
	h.Conform(`NatronСлужба: {service.present: [description: Другое, start_type: manual, error_control: ignore]}`)
	h.Conform(`NatronСлужба: service.absent`)
}

func TestARealServiceIsDelayedAndStopsItsDependents(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine reports neither a delayed start nor a service's dependencies")
	h := realHost(t)
	common := `bin_path: '` + serviceProgram(t) + `', exe_args: as-service`
	h.Conform(`
NatronA: {service.present: [` + common + `, start_type: auto, start_delayed: True]}
NatronB: {service.present: [` + common + `, dependencies: [NatronA]]}
run: {service.running: [name: NatronB]}`)
	holds(t, export(t, `HKLM\SYSTEM\CurrentControlSet\Services\NatronA`), `"DelayedAutostart"=dword:00000001`)
	h.expect("service.restart NatronA => True\nservice.status NatronB => True")
	h.Conform(`NatronA: service.dead`)
	same(t, ask(t, `(Get-Service NatronB).Status`), "Stopped")
	h.Conform(`NatronB: {service.present: [dependencies: []]}`)
	h.Conform(`{NatronA: service.absent, NatronB: service.absent}`)
}

func TestARealServiceRunsAsItsOwnUser(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine creates no users, grants no rights and ignores a service's account")
	h := realHost(t)
	program := serviceProgram(t)
	for _, password := range []string{"Пароль-7391x!", "Other-4402y!"} {
		hidden(t, h.Conform(`
служба: {user.present: [password: `+password+`]}
NatronOwn: {service.present: [bin_path: '`+program+`', exe_args: as-service, account_name: служба, account_password: `+password+`]}
run: {service.running: [name: NatronOwn, watch: [NatronOwn]]}`), password)
	}
	same(t, ask(t, `(Get-CimInstance Win32_Service -Filter "Name='NatronOwn'").StartName`), `.\служба`)
	same(t, ask(t, `(Get-Process idle -IncludeUserName).UserName -replace '.*\\'`), "служба")
	h.Conform(`NatronOwn: {service.present: [account_name: 'NT SERVICE\NatronOwn']}`)
	h.Conform(`{NatronOwn: service.absent, служба: user.absent}`)
}

func TestRealUsersAndGroups(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine only pretends to create users and groups")
	h := realHost(t)
	hidden(t, h.ConformOnce(teamAndUser), "7391x")
	same(t, ask(t, `$u = Get-LocalUser Иван; "$($u.FullName)|$($u.Description)|$($u.Enabled)|$($u.PasswordExpires)|$($u.AccountExpires.Year)"`),
		"伊万, Petrov|For tests|True||2052")
	holds(t, ask(t, `(Get-LocalGroupMember -SID S-1-5-32-544).Name`), `\Иван`)
	holds(t, h.answer("user.info", "иван"), `'homedrive': 'H:'`, `'Команда'`, ask(t, `(Get-LocalUser Иван).SID.Value`))
	if err := os.RemoveAll(filepath.Join(h.Config.CacheDir, "passwords")); err != nil {
		t.Fatal(err)
	}
	h.keeps(`Иван: {user.present: [password: Пароль-7391x]}`)
	h.Conform(`Иван: {user.present: [password: Other-4402y!, groups: [Команда], win_account_disabled: True, win_password_never_expires: False]}`)
	h.expect(`user.list_groups Иван => ['Команда']
		user.update Иван expired=True => True`)
	holds(t, h.answer("user.info", "Иван"), `'expired': True`, `'account_disabled': True`)
	h.keeps(`Administrator: user.present`)
	h.Conform(`{Иван: {user.absent: [purge: True]}, Команда: group.absent}`)
	same(t, ask(t, `@(Get-LocalUser | Where-Object Name -eq Иван).Count`), "0")
}

func TestARealShare(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine has no shares")
	h := realHost(t)
	const settings = `$s = Get-SmbShare Сайт; "$($s.Description)|$($s.CachingMode)|$($s.FolderEnumerationMode)|$($s.EncryptData)|$($s.ConcurrentUserLimit)"`
	const access = `(Get-SmbShareAccess Сайт | ForEach-Object { "$($_.AccessControlType) $($_.AccessRight)" } | Sort-Object) -join ', '`
	h.Conform(`Сайт: {win_share.present: [path: '@WORK@']}`)
	same(t, ask(t, access), "Allow Read")
	h.Conform(`Сайт: {win_share.present: [path: '@WORK@', description: Файлы, caching: none, access_based_enumeration: True, encrypt_data: True,
  max_users: 5, full_access: [Administrators], change_access: [Users], no_access: [Guests]]}`)
	h.Conform(`Сайт: {win_share.present: [path: '` + t.TempDir() + `']}`)
	same(t, ask(t, settings), "Файлы|None|AccessBased|True|5")
	same(t, ask(t, access), "Allow Change, Allow Full, Deny Full")
	holds(t, h.answer("win_share.list"), "'Сайт'")
	h.Conform(`Сайт: win_share.absent`)
}

func TestARealTaskIsRegisteredAndRemoved(t *testing.T) {
	h := realHost(t)
	// Wine stores the XML, but hands back only part of it, so no second run is quiet there.
	h.ConformOnce(`NatronЗадача: {task.present: [cmd: cmd.exe, arguments: /c exit, description: Для теста, trigger_type: Daily, start_time: '03:00']}`)
	h.refuses(`NatronЗадача: {task.present: [cmd: other.exe]}`, "force=True")
	h.Conform(`NatronЗадача: task.absent`)
}

func TestRealTasksOfEachTrigger(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine drops a task's triggers and account")
	h := realHost(t)
	h.Conform(everyTrigger())
	same(t, ask(t, `@(Get-ScheduledTask -TaskPath \NatronTest\).Count`), "12")
	same(t, ask(t, `(Get-ScheduledTask 'Задача 2').Triggers[0].DaysInterval`), "2")
	holds(t, h.answer("task.list_tasks", `\NatronTest`), "'Задача 0'")
	holds(t, h.answer("task.list_folders"), "'NatronTest'")
	holds(t, h.answer("task.info", "Задача 1", `\NatronTest`), `'status': 'Ready'`, `'next_run': '2040-12-31`)
	h.answer("task.run", "Задача 0", `\NatronTest`)
	h.answer("task.stop", "Задача 0", `\NatronTest`)
	for i := range 12 {
		h.Conform(fmt.Sprintf(`Задача %d: {task.absent: [location: NatronTest]}`, i))
	}
	hidden(t, h.Conform(`natronbatch: {user.present: [password: Пароль-7391x!]}
NatronOwn: {task.present: [cmd: cmd.exe, user_name: natronbatch, password: Пароль-7391x!]}`), "7391x")
	same(t, ask(t, `(Get-ScheduledTask NatronOwn).Principal.LogonType`), "Password")
	h.Conform(`{NatronOwn: task.absent, natronbatch: user.absent}`)
}

func TestARealMSIPackage(t *testing.T) {
	wintest.Throwaway(t)
	file, err := os.ReadFile("testdata/probe.msi")
	if err != nil {
		t.Fatal(err)
	}
	h := newHost(t, map[string]string{"my files/пакет.msi": string(file), "text.msi": "not a package"})
	results := h.Conform(`probe: {pkg.installed: [sources: [Natron Probe (test): salt://my files/пакет.msi], extra_install_flags: 'GREETING="a & b"']}`)
	same(t, results[0].Changes, `{'Natron Probe (test)': {'old': '', 'new': '1.2.3'}}`)
	holds(t, export(t, `HKLM\SOFTWARE\WOW6432Node\NatronProbe`), `"Greeting"="a & b"`)
	h.failed(h.Apply(`other: {pkg.installed: [sources: [other: salt://text.msi]]}`), "as an MSI package")
	h.Conform(`Natron Probe (test): pkg.removed`)
	h.expect(`reg.value_exists HKLM SOFTWARE\NatronProbe Greeting True => False`)
}

func TestRealChocolateyWithAFolderAsItsSource(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine has no PowerShell, which Chocolatey needs")
	h, feed := realHost(t), t.TempDir()
	if _, err := (command.System{}).LookPath("choco.exe"); err != nil {
		t.Skip("needs Chocolatey")
	}
	for _, version := range []string{"1.0.0", "1.1.0"} {
		calltest.WriteFiles(t, feed, map[string]string{"tools/note.txt": "", "p.nuspec": `<package><metadata><id>natron-probe</id><version>` + version +
			`</version><authors>Natron</authors><description>A test.</description></metadata><files><file src="tools\**" target="tools"/></files></package>`})
		output(t, command.Spec{Argv: []string{"choco.exe", "pack", "p.nuspec"}, Dir: feed})
	}
	h.keeps(`choco: chocolatey.bootstrapped`)
	h.Conform(`natron-feed: {chocolatey.source_present: [source_location: '` + feed + `', priority: 3]}`)
	h.Conform(`natron-probe: {chocolatey.installed: [version: 1.0, source: natron-feed]}`)
	h.Conform(`natron-probe: {chocolatey.upgraded: [source: natron-feed]}`)
	holds(t, output(t, command.Spec{Argv: []string{"choco.exe", "list", "--limit-output"}}), "natron-probe|1.1.0")
	h.Conform(`natron-probe: chocolatey.uninstalled`)
	output(t, command.Spec{Argv: []string{"choco.exe", "source", "remove", "--name=natron-feed"}})
}

// The Telnet client's files are part of every Windows, and it needs no restart.
func TestRealFeatures(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine has neither PowerShell nor features")
	h := realHost(t)
	h.Apply(`TelnetClient: dism.feature_removed`)
	h.Conform(`TelnetClient: {dism.feature_installed: [limit_access: True]}`)
	holds(t, output(t, command.Spec{Argv: []string{"dism.exe", "/English", "/Online", "/Get-FeatureInfo", "/FeatureName:TelnetClient"}}), "State : Enable")
	h.Conform(`TelnetClient: dism.feature_removed`)
	if ask(t, `[bool](Get-Module -ListAvailable ServerManager)`) != "True" {
		t.Skip("the rest needs Windows Server")
	}
	h.Conform(`Telnet-Client: win_servermanager.installed`)
	same(t, ask(t, `(Get-WindowsFeature Telnet-Client).Installed`), "True")
	h.Conform(`Telnet-Client: win_servermanager.removed`)
}
