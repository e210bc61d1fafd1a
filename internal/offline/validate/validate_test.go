package validate_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/validate"
)

func readTree(t testing.TB, path string) (header string, files map[string]string) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files = map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	return string(archive.Comment), files
}

// check validates a folder, with its hosts.yaml as the inventory if it has one.
func check(t testing.TB, dir string) *validate.Report {
	t.Helper()
	options := offline.Options{Dir: dir}
	if _, err := os.Stat(filepath.Join(dir, "hosts.yaml")); err == nil {
		options.Inventory = filepath.Join(dir, "hosts.yaml")
	}
	site, err := offline.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	report, err := validate.Site(t.Context(), site, nil)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func folderOf(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	calltest.WriteFiles(t, dir, files)
	return dir
}

func describe(f *validate.Finding) string {
	return fmt.Sprintf("%s: %s: %s %q", f.Level, f.Pos, f.Message, f.Notes)
}

type expectation struct {
	level       validate.Level
	file        string
	first, last int
}

// expectations come from header lines "# expect FILE LINES", and from lines of the files that end in a mark such as "#! warning".
func expectations(header string, files map[string]string) (all []expectation) {
	for _, found := range regexp.MustCompile(`(?m)^# expect (\S+) (\d+)(?:-(\d+))?`).FindAllStringSubmatch(header, -1) {
		first, _ := strconv.Atoi(found[2])
		last, _ := strconv.Atoi(found[3])
		all = append(all, expectation{validate.Error, found[1], first, max(first, last)})
	}
	for name, text := range files {
		for i, line := range strings.Split(text, "\n") {
			for level := validate.Error; level <= validate.Unchecked; level++ {
				if strings.HasSuffix(line, "#! "+level.String()) {
					all = append(all, expectation{level, name, i + 1, i + 1})
				}
			}
		}
	}
	return all
}

func TestEachMistakeIsReportedOnceAtItsLine(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	saved := map[string]func(string) string{
		"plain": func(text string) string { return text },
		"windows": func(text string) string {
			return "\ufeff" + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\r\n")
		},
	}
	for _, path := range paths {
		for form, save := range saved {
			t.Run(filepath.Base(path)+"/"+form, func(t *testing.T) {
				header, files := readTree(t, path)
				wanted := expectations(header, files)
				for name, text := range files {
					files[name] = save(text)
				}
				for _, f := range check(t, folderOf(t, files)).Findings {
					i := slices.IndexFunc(wanted, func(e expectation) bool {
						return e.level == f.Level && strings.HasSuffix(filepath.ToSlash(f.Pos.File.Path), "/"+e.file) && e.first <= f.Pos.Line && f.Pos.Line <= e.last
					})
					if i < 0 {
						t.Errorf("unexpected %s", describe(f))
					} else {
						wanted = slices.Delete(wanted, i, i+1)
					}
				}
				for _, e := range wanted {
					t.Errorf("missed %s at %s:%d", e.level, e.file, e.first)
				}
			})
		}
	}
}

func TestAnUntrustedTreeReachesNothingOutside(t *testing.T) {
	outside := folderOf(t, map[string]string{"private.txt": "{{ the_private_word }}", "private.sls": "{{ the_private_word }}"})
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	dialled := make(chan bool)
	go func() {
		_, err := listener.Accept()
		dialled <- err == nil
	}()
	fill := strings.NewReplacer("OUT", filepath.ToSlash(outside), "URL", "http://"+listener.Addr().String(), "PORT", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	files := map[string]string{".git/config": "{{ the_private_word }}", "states/top.sls": "base: {'*': ['s*']}", "pillar/top.sls": "base: {'*': [p]}",
		"pillar/p.sls": fill.Replace("a: {{ salt['cmd.run']('touch OUT/made') }}\nb: !deferred [cmd.run, touch OUT/made]")}
	for i, text := range []string{
		"{{ salt['cmd.run']('touch OUT/made') }}{{ salt['file.touch']('OUT/made') }}{{ salt['http.query']('URL') }}{{ 'URL' | http_query }}{{ pillar.b }}",
		"{{ '127.0.0.1' | dns_check(PORT) }}",
		"{{ raise(salt['file.read']('OUT/private.txt')) }}",
		"{{ raise('OUT' | list_files) }}",
		"{{ salt['slsutil.renderer']('OUT/private.txt') }}",
		"{{ salt['slsutil.renderer']('URL') }}",
		"{% include 'link.txt' %}", "{% include 'linked/private.txt' %}", "{% include 'git.txt' %}", "{% include '../.git/config' %}",
		"/a: {file.managed: [source: OUT/private.txt, template: jinja]}\n/b: {file.managed: [source: 'URL', skip_verify: true]}",
		"/c: {file.recurse: [source: 'salt://.', template: jinja, include_pat: '*.txt']}\n/d: {cmd.run: [name: touch OUT/made, unless: touch OUT/made]}",
	} {
		files[fmt.Sprintf("states/s%d.sls", i)] = fill.Replace(text)
	}
	dir := folderOf(t, files)
	for link, target := range map[string]string{"link.txt": filepath.Join(outside, "private.txt"), "linked": outside, "git.txt": "../.git/config"} {
		if err := os.Symlink(target, filepath.Join(dir, "states", link)); err != nil {
			t.Skip("no links here:", err)
		}
	}
	report := check(t, dir)
	for _, f := range report.Findings {
		if text := describe(f); strings.Contains(text, "the_private_word") || strings.Contains(text, "private.sls") {
			t.Errorf("it read outside the trees: %s", text)
		}
	}
	if got := report.Count(validate.Error); got != 4 {
		t.Errorf("%d errors, want one for each include of a file outside", got)
	}
	if _, err := os.Stat(filepath.Join(outside, "made")); err == nil {
		t.Error("it ran a command")
	}
	if listener.Close(); <-dialled {
		t.Error("it opened a connection")
	}
}

func TestTheExamplesHaveNoErrors(t *testing.T) {
	for _, dir := range []string{"../../../examples/demo", "../../../examples/ssh", windowsExample} {
		for _, f := range check(t, dir).Findings {
			if f.Level != validate.Unchecked {
				t.Error(describe(f))
			}
		}
	}
}
