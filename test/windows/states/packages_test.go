package states

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/registry"
	"github.com/natron-cm/natron/internal/value"
)

// exits hands out exit codes in turn, and then 0.
type exits []int

func (e *exits) next() (code int) {
	if len(*e) > 0 {
		code, *e = (*e)[0], (*e)[1:]
	}
	return code
}

func succeeds(code int) bool { return code == 0 || code == 3010 || code == 1641 }

// withInstaller gives the stand-in a msiexec, for which a package file holds a name, a version and a code.
func withInstaller(system *standIn) *exits {
	codes := &exits{}
	system.packages = func(path string) (map[string]string, error) {
		text, err := os.ReadFile(path)
		fields := append(strings.Split(string(text), "|"), "", "")
		return map[string]string{"ProductName": fields[0], "ProductVersion": fields[1], "ProductCode": fields[2]}, err
	}
	system.programs["msiexec.exe"] = func(spec command.Spec) command.Result {
		system.note("%s", strings.TrimSpace(strings.Join(append([]string{spec.Argv[1]}, spec.Argv[3:]...), " ")+" "+spec.RawArgs))
		result := command.Result{Code: codes.next()}
		products := registry.Key{Hive: registry.LocalMachine, Path: `SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall`, View32: true}
		if properties, _ := system.packages(spec.Argv[2]); succeeds(result.Code) && spec.Argv[1] == "/i" {
			key := products.Child(properties["ProductCode"])
			_ = system.CreateKey(key, false)
			system.keys[key.Folded()].put("WindowsInstaller", registry.Data{Type: registry.DWord, Bytes: []byte{1, 0, 0, 0}})
			for name, property := range map[string]string{"DisplayName": "ProductName", "DisplayVersion": "ProductVersion"} {
				data, _ := registry.Encode(registry.String, properties[property], "")
				system.keys[key.Folded()].put(name, data)
			}
		} else if succeeds(result.Code) {
			delete(system.keys, products.Child(spec.Argv[2]).Folded())
		}
		return result
	}
	return codes
}

func TestMSIPackages(t *testing.T) {
	h, system := pretend(t)
	const code = "|{11111111-2222-3333-4444-555555555555}"
	calltest.WriteFiles(t, h.Config.FileRoots[0].Folders[0], map[string]string{"1.msi": "Моя App (x64)|1.0" + code, "2.msi": "Моя App (x64)|1.1" + code})
	codes := withInstaller(system)
	*codes = exits{1618, 3010}
	results := h.Conform(`app: {pkg.installed: [sources: [Моя App (x64): salt://1.msi], extra_install_flags: 'DIR="C:\My App"']}`)
	same(t, results[0].Changes, `{'Моя App (x64)': {'old': '', 'new': '1.0'}}`)
	same(t, system.events, `/i /qn /norestart DIR="C:\My App"; /i /qn /norestart DIR="C:\My App"; restart needed`)
	h.keeps(`Моя App (x64): {pkg.installed: [version: 1.0.0]}`)
	*codes = exits{1603}
	const update = `app: {pkg.installed: [sources: [Моя App*: salt://2.msi]]}`
	h.failed(h.Apply(update), "1603: a fatal error")
	h.Conform(update)
	holds(t, system.events[len(system.events)-1], "REINSTALL=ALL")
	h.expect(`pkg.list_pkgs => {'Моя App (x64)': '1.1'}`)
	h.failed(h.Apply(`app: {pkg.installed: [sources: [other: salt://1.msi]]}`), `installs "Моя App (x64)"`)
	h.failed(h.Apply(`other: pkg.installed`), "no package repository")
	h.keeps(`Моя App (x64): {pkg.removed: [version: '1.0']}`)
	*codes, system.events = exits{1641}, nil
	h.Conform(`Моя App (x64): {pkg.removed: [report_reboot_exit_codes: False]}`)
	same(t, system.events, "/x /qn /norestart")
	h.Apply(`HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall\x: {reg.present: [vname: DisplayName, vdata: Setup]}`)
	h.failed(h.Apply(`Setup: pkg.removed`), "not installed from an MSI package")
}

// withChocolatey gives the stand-in a choco of some version, whose source offers 2.0.0 of everything.
func withChocolatey(system *standIn, own string) *exits {
	codes, installed, sources := &exits{}, map[string]string{}, ""
	system.programs["choco.exe"] = func(spec command.Spec) (result command.Result) {
		option := func(name string) (text string) {
			if at := slices.IndexFunc(spec.Argv, func(word string) bool { return strings.HasPrefix(word, name+"=") }); at > 0 {
				return spec.Argv[at][len(name)+1:]
			}
			return ""
		}
		switch verb := spec.Argv[1]; {
		case verb == "--version":
			result.Stdout = own + "\r\n"
		case verb == "list" && slices.Contains(spec.Argv, "--local-only") == (own < "2"):
			result.Stdout = "A warning | with a bar\r\n"
			for _, name := range slices.Sorted(maps.Keys(installed)) {
				result.Stdout += name + "|" + installed[name] + "\r\n"
			}
		case verb == "search":
			result.Stdout = spec.Argv[2] + "|2.0.0\r\n"
		case verb == "source" && spec.Argv[2] == "list":
			result.Stdout = sources
		case verb == "source":
			sources = strings.Join([]string{option("--name"), option("--source"), "False", option("--user"), "", option("--priority"), "False|False|False\r\n"}, "|")
		default:
			system.note("%s", strings.Join(spec.Argv[1:], " "))
			if result.Code = codes.next(); succeeds(result.Code) && verb == "uninstall" {
				delete(installed, spec.Argv[2])
			} else if succeeds(result.Code) && spec.Argv[2] != "phantom" {
				installed[spec.Argv[2]] = cmp.Or(option("--version"), "2.0.0")
			}
		}
		return result
	}
	return codes
}

func TestChocolateyPackages(t *testing.T) {
	for _, own := range []string{"1.4.0", "2.4.3"} {
		h, system := pretend(t)
		codes := withChocolatey(system, own)
		*codes = exits{3010}
		results := h.Conform(`git: {chocolatey.installed: [version: 1.10, package_args: '/NoShell & calc']}`)
		same(t, results[0].Changes, `{'git': {'old': '', 'new': ['1.10']}}`)
		holds(t, value.Str(results[0].Value()), "must restart")
		h.keeps(`GIT: {chocolatey.installed: [version: 1.10.0]}`)
		h.keeps(`git: {chocolatey.upgraded: [version: 1.9]}`)
		h.Conform(`git: chocolatey.upgraded`)
		h.Conform(`git: {chocolatey.installed: [version: 1.9]}`)
		h.ConformOnce(`git: {chocolatey.installed: [force: True]}`)
		h.expect(`chocolatey.version git check_remote=True => {'git': {'installed': ['1.9'], 'available': ['2.0.0']}}
			chocolatey.list local_only=True => {'git': ['1.9']}
			chocolatey.install a;b => ERROR not the name`)
		h.Conform(`git: chocolatey.uninstalled`)
		same(t, system.events, "install git --yes --no-progress --version=1.10 --package-parameters=/NoShell & calc; restart needed; "+
			"upgrade git --yes --no-progress; install git --yes --no-progress --version=1.9 --force; "+
			"install git --yes --no-progress --version=1.9 --force; uninstall git --yes --no-progress")
		*codes = exits{350, 1}
		h.failed(h.Apply(`git: chocolatey.installed`), "must restart first")
		h.failed(h.Apply(`git: chocolatey.installed`), "exited with 1")
		h.failed(h.Apply(`phantom: chocolatey.installed`), "reported success")
		h.refuses(`all: chocolatey.upgraded`, "every package")
	}
}

func TestChocolateyItselfAndItsSources(t *testing.T) {
	h, system := pretend(t)
	calltest.WriteFiles(t, h.Config.FileRoots[0].Folders[0], map[string]string{"install.ps1": ""})
	h.refuses(`git: chocolatey.installed`, "not installed")
	system.programs["powershell"] = func(command.Spec) command.Result {
		withChocolatey(system, "2.4.3")
		return command.Result{Stdout: "Chocolatey is now ready."}
	}
	same(t, h.Conform(`choco: {chocolatey.bootstrapped: [source: salt://install.ps1]}`)[0].Changes, `{'old': None, 'new': '2.4.3'}`)
	for _, password := range []string{"first-Pass1", "second-Pass2"} {
		hidden(t, h.Conform(`own: {chocolatey.source_present: [source_location: 'C:\feed', username: u, priority: 2, password: `+password+`]}`), password)
	}
	h.expect(`chocolatey.list_sources => {'own': {'URL: ': 'C:\\feed', 'Disabled': 'False', 'User: ': 'u'}}`)
}
