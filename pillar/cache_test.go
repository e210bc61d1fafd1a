package pillar

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/tree/snapshot"
	"github.com/natron-cm/natron/internal/value"
)

func TestAFileIsRenderedOnceForEachInputThatItRead(t *testing.T) {
	for template, want := range map[string]int{
		"1": 1, "{{ grains.os }}": 1, "{{ grains.role }}": 2, "{{ salt['grains.get']('role') }}": 2, "{{ 'odd' in grains }}": 1,
		"{{ grains.id if grains.role == 'r0' else 0 }}": 4, "{{ grains|length }}": 6, "{{ trusted.certname }}": 6,
		"{{ opts.id }}": 6, "{{ salt['match.glob']('h1') }}": 6, "{{ salt['random.rand_int']() }}": 0, "{{ [1, 2]|random }}": 0,
	} {
		f := newFixture(t, "-- a.sls --\nk: "+template)
		f.Cache = &Cache{}
		for i := range 12 {
			if got := f.compile("h"+strconv.Itoa(i%6), "role", "r"+strconv.Itoa(i%2)); !strings.HasPrefix(got, "{'k': ") {
				t.Fatal(got)
			}
		}
		if got := len(f.Cache.young.results) - 1; got != want { // One is the top file.
			t.Errorf("%s is kept %d times, not %d", template, got, want)
		}
	}
}

func TestTheCacheNeverChangesAnAnswer(t *testing.T) {
	lines := []string{
		"id: {{ grains.id }}", "role: {{ grains.get('role', 'none') }}", "me: {{ opts.id }}", "cert: {{ trusted.certname }}",
		"{% if grains.role is defined %}has: {{ salt['grains.filter_by']({'db': 1, 'default': grains.id}, 'role') }}{% endif %}",
		"{% import_yaml 'd.yaml' as d %}{% do d.update({grains.id: 1}) %}d: {{ d|json }}",
		"{% include 'extra.sls' ignore missing %}", "{% do grains.tags.append('x') %}tags: {{ grains.tags|length }}",
		"web: {{ salt['match.compound']('w* or G@role:db') }}", "include: [b: {key: u, defaults: {n: {{ grains.tags|length }} }}]",
	}
	rapid.Check(t, func(r *rapid.T) {
		f, cache := newFixture(t, "-- a.sls --\n-- b.sls --\nn: {{ n }}\n-- d.yaml --\nk: 0\n"), &Cache{}
		r.Repeat(map[string]func(*rapid.T){
			"edit": func(r *rapid.T) {
				f.write("-- a.sls --\n" + strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(lines), 1, 3, rapid.ID).Draw(r, "lines"), "\n"))
			},
			"edit import": func(r *rapid.T) {
				f.write(fmt.Sprintf("-- %s --\ne: %d", rapid.SampledFrom([]string{"d.yaml", "extra.sls"}).Draw(r, "file"), rapid.IntRange(0, 2).Draw(r, "n")))
			},
			"edit top": func(r *rapid.T) {
				f.write("-- top.sls --\nbase: " + rapid.SampledFrom([]string{"{'*': [a]}", "{web: [a]}", "{'{{ grains.id }}': [a]}", "{'G@role:db': [a]}"}).Draw(r, "top"))
			},
			"remove": func(*rapid.T) { _ = os.Remove(filepath.Join(f.root, "extra.sls")) },
			"": func(r *rapid.T) {
				id, extra := rapid.SampledFrom([]string{"web", "db"}).Draw(r, "id"), []value.Value{"tags", value.NewList()}
				if role := rapid.SampledFrom([]string{"", "db", "web"}).Draw(r, "role"); role != "" {
					extra = []value.Value{"tags", value.NewList(role), "role", role}
				}
				f.Cache = nil
				want := f.compile(id, extra...)
				f.Cache = cache
				compile := rapid.SampledFrom([]func(string, ...value.Value) string{f.compile, f.encoded}).Draw(r, "way")
				if got := compile(id, extra...); got != want || got[0] != '{' {
					r.Fatalf("got %s, want %s", got, want)
				}
			},
		})
	})
}

func TestHostsThatWaitForALargeFileGetTheirOwnValues(t *testing.T) {
	f := newFixture(t, "-- a.sls --\nk: {{ grains.role }}\n"+strings.Repeat("# padding\n", largeFile/9))
	f.Cache = &Cache{}
	var hosts sync.WaitGroup
	for i := range 8 {
		hosts.Go(func() {
			role := "r" + strconv.Itoa(i%2)
			if got := f.compile("h"+strconv.Itoa(i), "role", role); got != "{'k': '"+role+"'}" {
				t.Errorf("a host of %s got %s", role, got)
			}
		})
	}
	hosts.Wait()
}

func TestHostsShareNoValue(t *testing.T) {
	f := newFixture(t, "-- a.sls --\nm: {l: [1]}\n-- hiera.yaml --\nversion: 5\n-- data/common.yaml --\nh: [1]\nm: {k: 1}\n")
	f.Cache = &Cache{}
	var hosts sync.WaitGroup
	for range 8 {
		hosts.Go(func() {
			data, err := Compile(t.Context(), f.host("web"), f.Request)
			if err != nil {
				t.Error(err)
				return
			}
			data.At("h").(*value.List).Items[0] = 2
			data.At("m").(*value.Map).At("l").(*value.List).Append(2)
		})
	}
	hosts.Wait()
	f.expect("{'h': [1], 'm': {'k': 1, 'l': [1]}}", "db")
}

func TestTheCacheKeepsOnlyTwoGenerations(t *testing.T) {
	cache := &Cache{}
	for i := range byte(100) {
		cache.put("file", nil, [32]byte{i}, result{bytes: generationBytes / 4})
	}
	if kept := len(cache.young.results) + len(cache.old.results); kept > 10 {
		t.Errorf("%d results are kept", kept)
	}
}

// BenchmarkCompile is a master's work for one host: 20 files of 25 keys, one of which is the host's own,
// from a top file that also has an entry for each of 10,000 hosts.
func BenchmarkCompile(b *testing.B) {
	archive := "-- top.sls --\nbase:\n  '*': [own]\n"
	for i := range 19 {
		archive += fmt.Sprintf("  'G@os:Debian and not db%d*': [f%d]\n", i, i)
	}
	for i := range 10_000 {
		archive += fmt.Sprintf("  web%d: [f0]\n", i)
	}
	body := "app%d:\n{%% for n in range(25) %%}\n  key{{ n }}: {{ grains.%s }}-{{ n }}\n{%% endfor %%}\n"
	for i := range 19 {
		archive += fmt.Sprintf("-- f%d.sls --\n"+body, i, i, "os")
	}
	f := newFixture(b, archive+fmt.Sprintf("-- own.sls --\n"+body, 0, "id"))
	f.Trees = snapshot.Lazy(f.Trees)
	for _, c := range []struct {
		name  string
		hosts int
	}{{"new host", 1 << 30}, {"known host", 100}} {
		b.Run(c.name, func(b *testing.B) {
			f.Cache = &Cache{}
			f.compile("first")
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, err := Compile(b.Context(), f.host("web"+strconv.Itoa(i%c.hosts)), f.Request); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
