package host_test

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/cron"
	"github.com/natron-cm/natron/internal/host/database"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/libraries"
	"github.com/natron-cm/natron/internal/host/mounts"
	"github.com/natron-cm/natron/internal/host/names"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/host/repos"
	"github.com/natron-cm/natron/internal/host/settings"
	"github.com/natron-cm/natron/internal/host/sshkeys"
	"github.com/natron-cm/natron/internal/value"
)

const sampleKey = "AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"

// FuzzFiles takes text for each file of the host, and word for what a state asks to have in it.
// Whatever the file held, an edit must read back, and so leave nothing for a second run to do.
func FuzzFiles(f *testing.F) {
	for _, seed := range [][2]string{
		{"MAILTO=a\n# Lines below here are managed by Salt, do not edit\nA=b\n# why SALT_CRON_IDENTIFIER:x\n#DISABLED#1 2 * * * x\n@daily y\n", "x"},
		{"\ufeffUUID=1 / ext4 rw,noatime 0 1\r\n/dev/a /my\\040disk xfs\r\n", "/my disk"},
		{"127.0.0.1 localhost # me\n10.0.0.1 a b\n::1 a", "a"},
		{"root: a,\n  b # why\n\"x y\": \"|run #1\"\n", "root"},
		{`from="a,b",command="x \"y\"" ssh-ed25519 ` + sampleKey + " Zoë\n", "restrict ssh-ed25519 " + sampleKey + " me"},
		{"a,[b]:2 ssh-ed25519 " + sampleKey + "\n|1|YQ==|YQ== ssh-rsa YQ==\n@revoked * ssh-rsa YQ==", "a"},
		{"deb [arch=amd64 signed-by=/k] http://x s a b # why\n# deb-src http://x s a", "deb http://x s a"},
		{"Types: deb deb-src\nURIs: http://x\nSuites: s t\nComponents: a\nSigned-By:\n a\n .\n\nEnabled: no\n", "deb [trusted=yes] http://x s a"},
		{"[v]\nbaseurl = http://x\ngpgkey=a\n  b\nenabled=0\n\n# next\n[w]\n", "v"},
		{"v: {\n url: \"http://x/${ABI}\",\n enabled: no\n}\n@edge http://x/main\n", "v"},
		{"a = \"b c\" # why\nnet.ipv4.ip_forward=1\npkg pkg/q string a \\\nb\n", "a"},
		{"0", "deb [d]: s a"}, {"", "deb [types=a] a: s a"},
		{"1:2.0~rc1-3", "2.0^a.01-3"}, {"select (a, `b``c`), insert", "a[b]>=1.0,<2; os_name=='posix'"},
	} {
		f.Add(seed[0], seed[1])
	}
	for _, word := range []string{
		"", "#", "a#b", "a #b", "1", "*", "@a", "!a", "a,b", ",", `a\134040`, `\`, `a\ b`, "a\rb", "a\vb", "a\u00a0b", "\u0085", "\ufeffa", "\x00", "\xff", "İ", `"`, "options", "\f\n{",
		"deb\va: s a", "deb a: s a #\x00", "a SALT_CRON_IDENTIFIER:b", "-9223372036854775808:9223372036854775807",
	} {
		f.Add("", word)
		f.Add(" a\n\n b: c", word)
	}
	f.Fuzz(func(t *testing.T, text, word string) {
		for _, check := range []func(*testing.T, string, string){
			checkCrontab, checkFstab, checkHosts, checkAliases, checkKeys, checkRepositories, checkVersions, checkSmallFormats,
		} {
			check(t, text, word)
		}
	})
}

// imagine returns a host whose programs all print text, and whose /etc, which is in memory, has only the named files.
func imagine(family, text string, paths ...string) *call.Scope {
	kernel := "Linux"
	if family == "FreeBSD" {
		kernel = family
	}
	s := call.NewScope(call.Setup{
		Config: &config.Minion{}, Runner: parrot(text),
		Grains: value.MapOf("kernel", kernel, "os", family, "os_family", family, "osarch", "amd64", "init", "systemd"),
	})
	files.Sequence(files.Remove("/etc"), files.Remove("/usr"), files.Remove("/proc"), files.Remove("/var")).Foresee(s.Host)
	for _, path := range paths {
		files.ForeseeWrite(s.Host, path, files.Text(text), files.Attributes{})
	}
	return s
}

// settles plans an edit twice. Unless it is refused, the second plan must be empty.
func settles(t *testing.T, what string, h host.Reader, plan func() (conf.Changes, error)) {
	t.Helper()
	changes, err := plan()
	if err != nil {
		return
	}
	files.Sequence(changes...).Foresee(h)
	if changes, err = plan(); len(changes) > 0 || err != nil {
		t.Errorf("%s: a second run has %d changes, and the error %v", what, len(changes), err)
	}
}

func checkCrontab(t *testing.T, text, word string) {
	for _, edit := range []cron.Edit{
		cron.SetJob(cron.Job{Times: [5]string{word, "*", "*", "*", "*"}, Command: "run", Identifier: "id"}),
		cron.SetJob(cron.Job{Special: "@daily", Command: word, Identifier: word, Comment: word}),
		cron.SetVariable("A", word), cron.SetVariable(word, "a"),
	} {
		tab := cron.Parse(text)
		if _, err := edit(&tab); err != nil {
			continue
		}
		again := cron.Parse(tab.String())
		if outcome, err := edit(&again); outcome != cron.Present || len(again.Jobs) != len(tab.Jobs) {
			t.Errorf("crontab: a second run on %q gives %q, %v", tab, outcome, err)
		}
	}
}

func checkFstab(t *testing.T, text, word string) {
	const fstab = mounts.Fstab("/etc/fstab")
	h := imagine("Debian", text, string(fstab)).Host
	settles(t, "fstab", h, func() (conf.Changes, error) {
		want, err := mounts.NewEntry(h, mounts.Entry{Device: word, Point: word, Type: "xfs", Options: []string{word}})
		if err != nil {
			return nil, err
		}
		old, err := fstab.Find(h, want, nil)
		if err != nil {
			return nil, err
		}
		return fstab.Put(h, old, want)
	})
}

func checkHosts(t *testing.T, text, word string) {
	h := imagine("Debian", text, "/etc/hosts").Host
	settles(t, "hosts", h, func() (conf.Changes, error) {
		return names.EditHosts(h, "/etc/hosts", func(table *names.Hosts) error {
			_, err := table.Add("10.0.0.1", word)
			return err
		})
	})
}

func checkAliases(t *testing.T, text, word string) {
	h := imagine("Debian", text, names.AliasesPath).Host
	for _, alias := range [][2]string{{"root", word}, {word, "root"}} {
		settles(t, "aliases", h, func() (conf.Changes, error) { return names.SetAlias(h, names.AliasesPath, alias[0], alias[1:]) })
	}
}

func checkKeys(t *testing.T, text, word string) {
	grants, _ := sshkeys.ParseGrants("keys", []byte(text))
	for _, g := range grants {
		if back, err := sshkeys.ParseGrant(g.String(), sshkeys.Grant{}); err != nil || back.String() != g.String() || back.Key != g.Key {
			t.Errorf("authorized_keys: %q reads back as %q, %v", g, back, err)
		}
	}
	h := imagine("Debian", text, "/etc/ssh/ssh_known_hosts").Host
	settles(t, "known_hosts", h, func() (conf.Changes, error) {
		known, err := sshkeys.OpenKnown(t.Context(), h, "", "")
		if err != nil {
			return nil, err
		}
		if changed, err := known.Set(t.Context(), h, sshkeys.Server{Name: word}, sshkeys.Pin{Key: sampleKey}); changed == nil {
			return nil, err
		}
		change, err := known.Save(h)
		return conf.Changes{change}, err
	})
}

func checkRepositories(t *testing.T, text, word string) {
	for _, place := range [][2]string{
		{"Debian", "/etc/apt/sources.list"}, {"Debian", "/etc/apt/sources.list.d/a.sources"}, {"RedHat", "/etc/yum.repos.d/a.repo"},
		{"Arch", "/etc/pacman.conf"}, {"Alpine", "/etc/apk/repositories"}, {"FreeBSD", "/usr/local/etc/pkg/repos/v.conf"},
	} {
		s, repo := imagine(place[0], text, place[1]), repos.Repo{Name: word, File: place[1], BaseURL: []string{"http://x"}}
		if _, err := repos.List(s.Host); err != nil {
			continue
		}
		settles(t, "set in "+place[1], s.Host, func() (conf.Changes, error) {
			edit, err := repos.Set(t.Context(), s, repo)
			return edit.Files, err
		})
		settles(t, "delete from "+place[1], s.Host, func() (conf.Changes, error) {
			edit, err := repos.Delete(s.Host, repo)
			return edit.Files, err
		})
	}
}

func checkVersions(t *testing.T, a, b string) {
	for _, family := range []string{"Debian", "RedHat"} {
		h := imagine(family, "").Host
		manager, _ := packages.For(h)
		forth, forthErr := manager.Compare(t.Context(), h, a, b, false)
		back, backErr := manager.Compare(t.Context(), h, b, a, false)
		same, sameErr := manager.Compare(t.Context(), h, a, a, false)
		if err := cmp.Or(forthErr, backErr, sameErr); err != nil || forth != -back || same != 0 {
			t.Errorf("%s: the order is %d, reversed %d, with itself %d: %v", family, forth, back, same, err)
		}
		_, _ = manager.Allows(t.Context(), h, a, b, packages.Options{})
	}
}

func checkSmallFormats(t *testing.T, text, word string) {
	if conf.CheckLine("line", word) == nil {
		if key, _ := conf.Assignment(word); key != "" {
			once := conf.Assign(conf.Split(text), word)
			if twice := conf.Assign(slices.Clone(once), word); !slices.Equal(once, twice) {
				t.Errorf("assigning again turns %q into %q", once, twice)
			}
		}
	}
	if privileges, err := database.ParsePrivileges(text); err == nil {
		if back, err := database.ParsePrivileges(privileges.SQL()); !reflect.DeepEqual(back, privileges) {
			t.Errorf("the privileges %s read back as %v, %v", privileges.SQL(), back, err)
		}
	}
	answers, _ := settings.ParseAnswers(text)
	if slices.ContainsFunc(answers, func(a settings.Answer) bool { return strings.Contains(a.Package+a.Question+a.Type+a.Value, "\n") }) {
		t.Errorf("an answer for debconf spans lines: %q", answers)
	}
	if name := libraries.ParseRequirement(word).Name; strings.ContainsAny(name, " \n") {
		t.Errorf("the requirement has the name %q", name)
	}
}
