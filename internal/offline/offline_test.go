package offline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/text/glob"
)

func open(t *testing.T, files map[string]string) (*Site, string) {
	t.Helper()
	dir := t.TempDir()
	calltest.WriteFiles(t, dir, files)
	site, err := Open(t.Context(), Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return site, dir
}

func TestUsualLayoutsAreFound(t *testing.T) {
	for names, want := range map[string]string{
		"salt/top.sls pillar/top.sls":                 "base=salt | base=pillar",
		"srv/salt/top.sls srv/pillar/top.sls":         "base=srv/salt | base=srv/pillar",
		"salt/states/top.sls salt/pillar/top.sls":     "base=salt/states | base=salt/pillar",
		"states/base/top.sls states/dev/state.sls":    "base=states/base dev=states/dev | ",
		"salt/top.sls formulas/a/a/state.sls":         "base=salt,formulas/a | ",
		"FORMULA salt/state.sls":                      "base=. | ",
		"top.sls state.sls pillar/top.sls":            "base=. | base=pillar",
		"top.sls data.sls":                            " | base=.",
		"pillar/top.sls pillar/data.sls":              " | base=pillar",
		"a-formula/a/state.sls b-formula/b/state.sls": "base=.,a-formula,b-formula | ",
	} {
		files := map[string]string{}
		for name := range strings.FieldsSeq(names) {
			if files[name] = "a: 1"; filepath.Base(name) == "state.sls" {
				files[name] = "vim:\n  pkg.installed"
			}
		}
		site, dir := open(t, files)
		show := func(roots config.Roots) string {
			var all []string
			for _, root := range roots {
				all = append(all, root.Environment+"="+strings.Join(root.Folders, ","))
			}
			return filepath.ToSlash(strings.NewReplacer(dir+string(filepath.Separator), "", dir, ".").Replace(strings.Join(all, " ")))
		}
		if states, pillar := site.Roots(); show(states)+" | "+show(pillar) != want {
			t.Errorf("%s: got %s | %s, want %s", names, show(states), show(pillar), want)
		}
	}
}

func TestAFolderThatIsALinkOutsideIsNotRead(t *testing.T) {
	outside, dir := t.TempDir(), t.TempDir()
	calltest.WriteFiles(t, outside, map[string]string{"top.sls": ""})
	if err := os.Symlink(outside, filepath.Join(dir, "salt")); err != nil {
		t.Skip("no links here:", err)
	}
	site, err := Open(t.Context(), Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	if files, _ := Files(t.Context(), site.States, "."); files != nil {
		t.Errorf("it lists %v", files)
	}
}

func TestStandInsCoverThePlatformsThatATargetAdmits(t *testing.T) {
	const all = "Debian RHEL FreeBSD Windows"
	for target, want := range map[string]string{
		"web*": all, `E@db-\d{2}\.(eu|us)`: all, "S@10.1.0.0/16": all, "I@role:db and G@site:eu": all, "not web*": all,
		"G@kernel:Linux": "Debian RHEL", "G@os:CentOS": "RHEL", "web* and not G@os:Windows": "Debian RHEL FreeBSD",
		"app? and G@roles:a and G@os_family:RedHat": "RHEL", "G@os:Ubuntu or G@os:Rocky": "Debian RHEL",
	} {
		site, _ := open(t, map[string]string{"salt/top.sls": "base: {'" + target + "': [a]}"})
		var platforms []string
		for _, h := range site.Hosts(t.Context()) {
			if entries, _ := site.Start(t.Context(), h).Top(t.Context()); len(entries) == 1 {
				platforms = append(platforms, h.Platform)
			}
		}
		if got := strings.Join(platforms, " "); got != want {
			t.Errorf("%s: got %s, want %s", target, got, want)
		}
	}
}

func TestAGlobMatchesItsExample(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"*", "?", "[a-c]", "[!1-9]", "web", ".", "-"})).Draw(t, "parts"), "")
		if example := globExample(pattern); !glob.Match(pattern, example) {
			t.Errorf("%q does not match %q", pattern, example)
		}
	})
}
