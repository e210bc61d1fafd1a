//go:build unix

package file_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/builtin/acl"
	"github.com/natron-cm/natron/states/builtin/file"
	"github.com/natron-cm/natron/states/builtin/ini"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

func newHost(t testing.TB, work texts) *statetest.Host {
	h := statetest.New(t, texts{
		"t.j2": "{{ a }} {{ extra }} {{ mode }} {{ accumulator.acc | join(',') }}\n", "site/index": "i\n", "site/css/deep/c": "c\n",
		"fix.patch": "--- a/f\n+++ b/f\n@@ -1,2 +1,3 @@\n a\n-c\n+b\n+c2\n",
	}, file.Types(), ini.Types(), acl.Types())
	calltest.WriteFiles(t, h.Work, work)
	return h
}

func TestTypesConform(t *testing.T) {
	for name, c := range map[string]struct {
		before texts
		states string
		after  texts
	}{
		"later states see earlier ones": {nil, `
			file.directory d: mode: 750
			file.symlink l: target: d
			file.managed l/f: contents: [a=1, '#b', c], replace: False
			file.replace d/f: pattern: a=1, repl: a=2
			file.uncomment l/f: regex: b, backup: False
			file.append d/f: text: [b]
			file.prepend d/f: text: top, header: True
			file.line d/f: mode: ensure, content: mid, after: ^b
			file.keyvalue d/f: key: k, value: v, append_if_not_found: True
			file.append d/f: text: [b, z]
			file.comment d/f: regex: ^c, backup: False
			file.copy e: source: ~/d, force: True
			file.hardlink h: target: ~/e/f
			file.exists h
			file.missing nothing`,
			texts{"h": "top\na=2\nb\nmid\n#c\nk=v\nz\n", "d/f.bak": "a=1\n#b\nc\n", "e": "mode drwxr-x---"}},
		"templates and accumulators": {texts{"b": "<\n>\n"}, `
			file.accumulated x: filename: ~/f, text: [p, q], require_in: [file: s1]
			file.managed f: source: salt://t.j2, template: jinja, mode: 640, extra: e, defaults: {a: 1}, context: {a: 2}
			file.accumulated y: filename: ~/b, text: r, require_in: [file: s3]
			file.blockreplace b: marker_start: '<', marker_end: '>', content: first`,
			texts{"f": "2 e 0640 p,q\n", "b": "<\nfirst\nr\n>\n"}},
		"move and remove": {texts{"a/f": "f", "b": "b", "old/x": ""}, `
			file.rename b: source: ~/a, force: True
			file.managed b/f: mode: 600
			file.absent old
			file.missing old/x
			file.touch new/t: makedirs: True, mtime: 86400`,
			texts{"a": gone, "b/f": "f", "old": gone, "new/t": ""}},
		"clean spares the excluded and the required": {texts{"w/junk/x": "", "w/sub/my.local": "mine", "w/stray": "", "w/css": "in the way"}, `
			file.managed w/own/f: contents: x, makedirs: True
			file.recurse w: source: salt://site, clean: True, exclude_pat: '*.local', dir_mode: 750, require: [file: s0]
			file.directory w: clean: True, exclude_pat: 'E@local$', require: [file: s0, file: s1]`,
			texts{"w/junk": gone, "w/stray": gone, "w/sub/my.local": "mine", "w/own/f": "x\n", "w/css/deep/c": "c\n", "w/css": "mode drwxr-x---"}},
		"max_depth": {texts{"d/f": "", "d/a/f": "", "d/a/b/f": ""}, `file.directory d: recurse: [mode], max_depth: 1, dir_mode: 700, file_mode: 400`,
			texts{"d/a": "mode drwx------", "d/a/f": "mode -r--------"}},
		"data": {texts{"m": "keep: 1\n"}, `
			file.serialize m: dataset: {a: [1]}, merge_if_exists: True
			file.serialize j: dataset: [é], serializer: json
			file.decode d: encoded_data: AP8=
			file.managed e: contents: é, encoding: latin-1
			file.managed bin: contents: !!binary aGk=
			file.mknod p: ntype: p`,
			texts{"m": "a:\n- 1\nkeep: 1\n", "j": "[\n  \"é\"\n]\n", "d": "\x00\xff", "e": "\xe9\n", "bin": "hi"}},
		"sweeping": {texts{"t/big": "12345", "t/small": "1", "t/d/big": "12345", "r/2020-01-01": "", "r/2020-01-02": "", "r/2020-02-05": "", "r/notes": ""}, `
			file.tidied t: size: 5
			file.pruned t: ignore_errors: True
			file.retention_schedule r: retain: {first_of_month: all}, strptime_format: '%Y-%m-%d'`,
			texts{"t/big": gone, "t/small": "1", "t/d": gone, "r/2020-01-01": "", "r/2020-01-02": gone, "r/2020-02-05": "", "r/notes": ""}},
		"keyvalue creates": {nil, `file.keyvalue f: key_values: {a: 1, b: 2}, create_if_missing: True`, texts{"f": "a=1\nb=2\n"}},
		"cached":           {nil, `file.cached salt://t.j2`, nil},
		"ini": {texts{"i": "; top\n[a]\nx=1\ny=2\n[old]\nk=1\n[c]\nz=\n"}, `
			ini.options_present i: sections: {a: {x: 2}, b: {n: true}, t: 1}, strict: True
			ini.options_absent i: sections: {c: [z]}
			ini.sections_absent i: sections: [old]
			ini.sections_present i: sections: [new]`,
			texts{"i": "; top\nt = 1\n\n[a]\nx = 2\n\n[c]\n\n[b]\nn = True\n\n[new]\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, c.before)
			h.Conform(strings.Replace(sls(c.states), "name: '@WORK@/x'", "name: acc", 1))
			wantFiles(t, h, c.after)
		})
	}
}

func TestNotCachedRemovesTheCopy(t *testing.T) {
	h := newHost(t, nil)
	h.Apply(sls("file.cached salt://t.j2"))
	h.Conform(sls("file.not_cached salt://t.j2"))
}

func TestPatchAppliesOnce(t *testing.T) {
	if _, err := exec.LookPath("patch"); err != nil {
		t.Skip("there is no patch program")
	}
	h := newHost(t, texts{"d/f": "a\nc\n", "other": "x\n"})
	h.Conform(sls(`
		file.managed f: contents: [a, c], replace: False
		file.patch f: source: salt://fix.patch
		file.patch d: source: salt://fix.patch, strip: 1`))
	if r := h.Apply(sls("file.patch other: source: salt://fix.patch"))[0]; r.Status != engine.Failed {
		t.Error(statetest.Describe(r))
	}
	wantFiles(t, h, texts{"f": "a\nb\nc2\n", "d/f": "a\nb\nc2\n", "other": "x\n"})
}

func TestMistakesFailAndChangeNothing(t *testing.T) {
	before := texts{"f": "precious", "d/f": "precious"}
	h := newHost(t, before)
	for line, want := range (texts{
		"file.managed f: content: x":                              "contents",
		"file.managed f: contents: x, user: no-such-user":         "not available",
		"file.managed f: contents: x, attrs: i":                   "does not implement",
		"file.managed f: contents: '', allow_empty: False":        "allow_empty",
		"file.managed f: contents: x, check_cmd: 'false'":         "check_cmd",
		"file.copy d: source: ~/d/f, force: True":                 "inside",
		"file.rename d: source: ~/d/f, force: True":               "inside",
		"file.recurse d: source: salt://typo, clean: True":        "does not exist",
		"file.retention_schedule d: retain: {most_recnt: 1}":      "no rule",
		"file.blockreplace f: marker_start: prec, marker_end: zz": "unterminated",
		"file.append f": "No text",
		"file.pruned d": "not empty",
	}) {
		if r := h.Apply(sls(line))[0]; r.Status != engine.Failed || r.Changed() || !strings.Contains(r.Comment, want) {
			t.Errorf("%s: %s", line, statetest.Describe(r))
		}
	}
	wantFiles(t, h, before)
}

func TestTidiedByAgeLeavesYoungFiles(t *testing.T) {
	h := newHost(t, texts{"d/old": "", "d/young": ""})
	old := time.Now().AddDate(0, 0, -7)
	if err := os.Chtimes(filepath.Join(h.Work, "d/old"), old, old); err != nil {
		t.Fatal(err)
	}
	h.Conform(sls("file.tidied d: age: 7, time_comparison: mtime"))
	wantFiles(t, h, texts{"d/old": gone, "d/young": ""})
}

func TestAFileWithASecretShowsNoDiff(t *testing.T) {
	h := newHost(t, texts{"f": "walnut-2209\n", "g": "p=walnut-2209\n", "i": "p=walnut-2209\n"})
	h.Pillars = func(context.Context, string) (*value.Map, error) {
		return value.MapOf("db_password", "tangerine-7731"), nil
	}
	for _, r := range h.Conform(sls(`
		file.managed f: contents_pillar: db_password
		file.keyvalue g: key: p, value: {{ pillar.db_password }}
		ini.options_present i: sections: {p: {{ pillar.db_password }} }`)) {
		if shown := statetest.Describe(r); strings.Contains(shown, "walnut") {
			t.Error(shown)
		}
	}
}

func TestANewFileWithAMarkedSecretIsPrivate(t *testing.T) {
	h := newHost(t, nil)
	h.Conform(sls(`
		file.managed private: contents: !secret tangerine-7731
		file.managed shared: contents: !secret tangerine-7731, mode: 640`))
	wantFiles(t, h, texts{"private": "mode -rw-------", "shared": "mode -rw-r-----"})
}

func TestACLsAreSetAndOutliveNewContent(t *testing.T) {
	if _, err := exec.LookPath("getfacl"); err != nil {
		t.Skip("there is no getfacl to check with")
	}
	h := newHost(t, texts{"d/f": "old"})
	h.Conform(sls(`
		file.directory d: mode: 750, file_mode: 640, recurse: [mode], creates: ~/done
		acl.list_present d: acl_type: user, acl_names: [4001, 4002], perms: rX, recurse: True, creates: ~/done
		acl.absent d/f: acl_type: user, acl_name: 4002
		acl.list_absent d: acl_type: user, acl_names: [4001]
		acl.present d: acl_type: 'default:group', acl_name: 4003, perms: 7
		file.managed d/f: contents: new
		file.managed done`))
	for name, want := range (texts{
		"d/f": "user::rw- user:4001:r-- group::r-- mask::r-- other::---",
		"d":   "user::rwx user:4002:r-x group::r-x mask::r-x other::--- default:user::rwx default:group::r-x default:group:4003:rwx default:mask::rwx default:other::---",
	}) {
		out, err := exec.CommandContext(t.Context(), "getfacl", "-cnp", filepath.Join(h.Work, name)).Output()
		if got := strings.Join(strings.Fields(string(out)), " "); err != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, want)
		}
	}
}

func BenchmarkManagedWithNothingToChange(b *testing.B) {
	h := newHost(b, nil)
	states := sls(strings.Repeat("file.managed f: contents: same, mode: 644\n", 2000))
	h.Apply(states)
	for b.Loop() {
		h.Apply(states)
	}
}

func BenchmarkRecurseWithNothingToChange(b *testing.B) {
	tree := texts{}
	for i := range 10000 {
		tree[fmt.Sprintf("site/%d/%d", i%100, i)] = "text"
	}
	h := statetest.New(b, tree, file.Types())
	states := sls("file.recurse w: source: salt://site, clean: True")
	h.Apply(states)
	for b.Loop() {
		h.Apply(states)
	}
}
