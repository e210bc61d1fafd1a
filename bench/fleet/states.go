//go:build linux

package fleet

import (
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed states.txtar
var statesArchive []byte

const (
	staticCount = 3
	stateCount  = 8 + serviceCount*(siteCount+staticCount+2) + serviceCount/2
)

func source(name string) string {
	files := txtar.Parse(statesArchive).Files
	return string(files[slices.IndexFunc(files, func(f txtar.File) bool { return f.Name == name })].Data)
}

func (f *fleet) writeStates() {
	for _, name := range []string{"top.sls", "map.jinja", "base.sls", "big.sls", "big.bin"} {
		f.Write("srv/"+name, source(name))
	}
	services := slices.Sorted(maps.Keys(f.pillar.services))
	f.Write("srv/stack.sls", "include: ["+strings.Join(services, ", ")+"]\n")
	for i, service := range services {
		f.Write("srv/"+service+"/init.sls", fmt.Sprintf("{%% set svc, statics, reloads = '%s', %d, %d %%}\n%s", service, staticCount, i%2, source("service.sls")))
	}
	for home, count := range f.masterless {
		f.Write("srv/"+home+".sls", fmt.Sprintf("{%% set count, token = %d, '%s' %%}\n%s", count, f.pillar.Token, source("many.sls")))
	}
	f.release()
}

// release rewrites every source file, so that no cache helps. It returns what each minion must then end with.
func (f *fleet) release() map[string]tree {
	p, trees := f.pillar, map[string]tree{}
	for _, minion := range f.minions {
		trees[minion] = tree{
			"etc/secret": {p.Secrets[minion] + "\n", 0o600}, "etc/token": {p.Token + "\n", 0o600},
			"run/secret": {text: "once\n"}, "run/token": {text: "once\n"},
		}
	}
	var settings strings.Builder
	for _, key := range slices.Sorted(maps.Keys(p.settings)) {
		fmt.Fprintf(&settings, "%s = %s\n", key, p.settings[key])
	}
	for i, service := range slices.Sorted(maps.Keys(p.services)) {
		head, shared := "# "+f.Word()+"\n", f.writeStatics(service)
		f.Write("srv/"+service+"/site.conf.jinja", head+source("site.conf.jinja"))
		if i%2 == 1 {
			shared["log/"+service] = file{text: "reloaded\n"}
		}
		for minion, want := range trees {
			maps.Copy(want, shared)
			want["enabled/"+service] = file{text: "-> " + f.Path(minion, "out/etc", service, "site0.conf")}
			for site, port := range p.services[service] {
				text := fmt.Sprintf("%shost %s site %s:%d workers 4\n%ssecret %s\n", head, strings.ToUpper(minion), site, port, &settings, p.Secrets[minion])
				want["etc/"+service+"/"+site+".conf"] = file{text, 0o640}
			}
		}
	}
	return trees
}

func (f *fleet) writeStatics(service string) tree {
	want := tree{}
	for i, lines := 0, 20; i < staticCount; i, lines = i+1, 5*lines {
		var text strings.Builder
		for range lines {
			text.WriteString(f.Word() + "\n")
		}
		name := fmt.Sprint(service, "/static", i)
		f.Write("srv/"+name, text.String())
		want["etc/"+name] = file{text: text.String()}
	}
	return want
}

// tree is all that a folder must hold, apart from folders.
type tree map[string]file

type file struct {
	text string      // For a link, "-> " and its target.
	mode fs.FileMode // 0 if no state sets it.
}

func (t tree) check(root string) error {
	found := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		found++
		want, wanted := t[name]
		got, err := read(root + "/" + name)
		if err == nil && (!wanted || got.text != want.text || want.mode != 0 && got.mode != want.mode) {
			err = fmt.Errorf("%s/%s should not be %v with %.200q", root, name, got.mode, got.text)
		}
		return err
	})
	if err == nil && found != len(t) {
		err = fmt.Errorf("%s has %d files, and not %d", root, found, len(t))
	}
	return err
}

func read(path string) (file, error) {
	if target, err := os.Readlink(path); err == nil {
		return file{text: "-> " + target}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return file{}, err
	}
	text, err := os.ReadFile(path)
	return file{string(text), info.Mode()}, err
}
