package top

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// selected gives "environment:sls" for each entry of the host "minion", and then the problems.
// The files are in the environments base, dev and qa.
func selected(t *testing.T, files map[string]string, settings *value.Map, only string) string {
	s, root := calltest.New(t, nil).WithPillar(value.MapOf("tier", "gold")), t.TempDir()
	calltest.WriteFiles(t, root, files)
	if err := args.Bind(&s.Config.Common, nil, settings); err != nil {
		t.Fatal(err)
	}
	s.Config.Nodegroups, s.Trusted = value.MapOf("small", "min*"), value.MapOf("extensions", value.MapOf("pp_role", "db"))
	var roots []tree.Root
	for _, name := range []string{"dev", "base", "qa"} {
		roots = append(roots, tree.Root{Environment: name, Folders: []string{filepath.Join(root, name)}})
	}
	var words []string
	entries, err := Select(t.Context(), s, Request{Trees: tree.Local(roots), Only: only, Warn: func(d *diag.Diagnostic) { words = append(words, "warning@"+d.Pos.String()) }})
	for _, e := range entries {
		words = append(words, e.Environment+":"+e.SLS)
	}
	for _, d := range diag.From(err) {
		words = append(words, "error@"+d.Pos.String())
	}
	return strings.Join(words, " ")
}

func TestTopFilesOfSeveralEnvironments(t *testing.T) {
	files := map[string]string{
		"base/top.sls": "base: {'*': [a]}\nqa: {'*': [from_base]}",
		"dev/top.sls":  "dev: {'*': [b]}\nbase: {'*': [a, from_dev]}\nqa: {'m*': [from_dev]}",
	}
	for _, c := range []struct {
		settings   *value.Map
		only, want string
	}{
		{nil, "", "base:a qa:from_base dev:b"},
		{nil, "dev", "dev:b"},
		{nil, "qa", ""},
		{value.MapOf("top_file_merging_strategy", "same"), "", "base:a dev:b qa:from_base"},
		{value.MapOf("top_file_merging_strategy", "same", "default_top", "dev"), "", "base:a dev:b qa:from_dev"},
		{value.MapOf("top_file_merging_strategy", "merge_all"), "", "base:a base:from_dev qa:from_base qa:from_dev dev:b"},
		{value.MapOf("env_order", value.NewList("dev")), "", "dev:b"},
		{value.MapOf("state_top_saltenv", "base"), "", "base:a qa:from_base"},
	} {
		if got := selected(t, files, c.settings, c.only); got != c.want {
			t.Errorf("%s, only %q: got %q, want %q", value.Repr(c.settings), c.only, got, c.want)
		}
	}
}

func TestEntriesOfOneTopFile(t *testing.T) {
	for text, want := range map[string]string{
		"base: {'*': [a, b], 'min*': [b, c], 'db*': [d]}":                                                           "base:a base:b base:c",
		"base: {'minion*': [a], '*': [b], minion: [c], 'm?nion': [d], 'minions*': [e], 'mi[n]*': [f], 'mi*x': [g]}": "base:a base:b base:c base:d base:f",
		"base: {'tier:gold': [match: pillar, a], small: [b, match: nodegroup]}":                                     "base:a base:b",
		"base: {'pp_role:db': [match: trusted, a], 'T@pp_role:web': [b]}":                                           "base:a",
		"base: {'*': [a, subfilter: {'G@os:Debian': [b], 'db*': [c]}, dev: d, e]}":                                  "base:a base:b base:e dev:d",
		"base:\n  '*':\n  {% if grains.os == 'Debian' %}'m*': a{% endif %}\ndev:":                                   "base:a",
		"base:\n  'os:Debian':\n    - match:\u00a0grain":                                                            "error@top.sls:3",
		"include: ['more.*']\nbase: {'*': [a]}":                                                                     "base:a base:included",
		"base:\n  'a and': [a]\n  'not N@absent': [b]\n  '*': [mach: grain, c]":                                     "warning@top.sls:4 warning@top.sls:2 warning@top.sls:3 base:c",
		"base:\n  '*': {a: b}\n  'm*': [match: golb, a]\n  'mi*':\n    - [a]\ndev: [a]":                             "error@top.sls:2 error@top.sls:3 error@top.sls:5 error@top.sls:6",
	} {
		files := map[string]string{"base/top.sls": text, "base/more/tops.sls": "base: {'m*': [included]}"}
		if got := selected(t, files, nil, ""); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestNoEntryLeadsOutOfTheOnlyEnvironment(t *testing.T) {
	if got := selected(t, map[string]string{"dev/top.sls": "dev: {'*': [a, base: b]}"}, nil, "dev"); got != "dev:a" {
		t.Error(got)
	}
}

func TestNamesAndFiles(t *testing.T) {
	s := calltest.New(t, map[string]string{"a.sls": "", "a/init.sls": "", "a/b.sls": "", "a/c/init.sls": "", "a/v1.2.sls": "", "d.sls/x": "", "ab.sls": ""})
	files, _ := s.Tree(t.Context(), "")
	for pattern, want := range map[string]string{"*": "[a a.b a.c ab]", "a.*": "[a.b a.c]", "a/[c]": "[a.c]", "x.*": "[]", "x": "[x]"} {
		if got, err := Expand(t.Context(), files, pattern); fmt.Sprint(got) != want || err != nil {
			t.Errorf("%s: %v, %v", pattern, got, err)
		}
	}
	for sls, want := range map[string]string{"a": "a.sls", "a.c": "a/c/init.sls", "a/b": "a/b.sls", "d": ""} {
		if got, found, err := Find(t.Context(), files, sls); got != want || found != (want != "") || err != nil {
			t.Errorf("%s: %v, %v", sls, got, err)
		}
	}
}

func TestLinesForOtherHostsAreNotTried(t *testing.T) {
	text := "base:\n  '*': [all]\n"
	for i := range 100 {
		text += fmt.Sprintf("  db%d: [a]\n  'web%[1]d.*': [b]\n", i)
	}
	s := calltest.New(t, map[string]string{"top.sls": text})
	table, err := Prepare(t.Context(), s, Request{Trees: s.Trees})
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]int{"db7": 2, "web7.example.com": 2, "mail": 1} {
		if got := table.candidates(id); len(got) != want {
			t.Errorf("%s is tried against %d rules, want %d", id, len(got), want)
		}
	}
}
