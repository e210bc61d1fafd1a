package hiera

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

const trustedJSON = `{"authenticated": "remote", "certname": "web01.example.test", "hostname": "web01", "domain": "example.test", "extensions": {"pp_role": "db"}, "external": {}}`

func parse(t *testing.T, text string) *value.Map {
	t.Helper()
	v, err := value.ParseJSON(text)
	if err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return v.(*value.Map)
}

func unpack(t *testing.T, archive string) (root string, files map[string]string) {
	root, files = t.TempDir(), map[string]string{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = string(file.Data)
	}
	calltest.WriteFiles(t, root, files)
	return root, files
}

func compile(t *testing.T, root string, facts *value.Map) (*value.Map, error) {
	files, _ := tree.Local([]tree.Root{{Environment: "base", Folders: []string{root}}}).Tree(t.Context(), "base")
	return Compile(t.Context(), Request{
		Tree: files, Environment: "production", Facts: facts, Trusted: parse(t, trustedJSON),
		Load: func(ctx context.Context, name, format string) (value.Value, error) {
			return Load(ctx, calltest.New(t, nil), files, name, format)
		},
		Visit: func(string, diag.Pos, *value.Map) {},
	})
}

func table(t *testing.T) (root string, facts, expected *value.Map) {
	archive, err := os.ReadFile("testdata/hierarchy.txtar")
	if err != nil {
		t.Fatal(err)
	}
	root, files := unpack(t, string(archive))
	return root, parse(t, files["facts.json"]), parse(t, files["expected.json"])
}

// compare also holds the order of keys below the top.
func compare(t *testing.T, got, want *value.Map) {
	t.Helper()
	for _, key := range slices.Concat(slices.Collect(want.Names()), slices.Collect(got.Names())) {
		if value.Repr(got.At(key)) != value.Repr(want.At(key)) || got.Has(key) != want.Has(key) {
			t.Errorf("%s:\n got %s\nwant %s", key, value.Repr(got.At(key)), value.Repr(want.At(key)))
		}
	}
}

func TestLookupsGiveTheRecordedAnswers(t *testing.T) {
	root, facts, expected := table(t)
	got, err := compile(t, root, facts)
	if err != nil {
		t.Fatal(err)
	}
	compare(t, got, expected)
}

// One lookup of a key that aliases all the others saves starting Ruby for each.
func TestPuppetGivesTheRecordedAnswers(t *testing.T) {
	if _, err := exec.LookPath("puppet"); err != nil {
		t.Skip("puppet is not installed")
	}
	root, facts, expected := table(t)
	all := "all:\n"
	for key := range expected.Names() {
		all += fmt.Sprintf("  %q: \"%%{alias('%s')}\"\n", key, key)
	}
	facts.Update(value.MapOf("trusted", parse(t, trustedJSON), "clientcert", "web01.example.test", "hostname", "web01", "domain", "example.test", "fqdn", "web01.example.test"))
	factsJSON, _ := value.AppendJSON(nil, facts, value.JSONOptions{})
	calltest.WriteFiles(t, root, map[string]string{"data/parts/all.yaml": all, "facts.json": string(factsJSON), "code/environments/production/.keep": ""})
	command := exec.CommandContext(t.Context(), "puppet", "lookup", "all", "--render-as", "json", "--node", "web01.example.test", "--log_level", "err",
		"--facts", filepath.Join(root, "facts.json"), "--confdir", root, "--codedir", filepath.Join(root, "code"), "--vardir", filepath.Join(root, "var"),
		"--ssldir", filepath.Join(root, "ssl"), "--hiera_config", filepath.Join(root, "hiera.yaml"))
	command.Stderr = t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	compare(t, parse(t, string(output)), expected)
}

func TestMistakesAreNamedAtTheirLine(t *testing.T) {
	const common = "-- hiera.yaml --\nversion: 5\n-- data/common.yaml --\n"
	const level = "-- hiera.yaml --\nversion: 5\nhierarchy:\n  - name: x\n"
	doubling := "k0: xxxxxxxx\n"
	for i := range 40 {
		doubling += fmt.Sprintf("k%d: [\"%%{alias('k%d')}\", \"%%{alias('k%d')}\"]\n", i+1, i, i)
	}
	for archive, want := range map[string]string{
		"-- hiera.yaml --\n:backends: [yaml]":                         "hiera.yaml:1: only version 5",
		level + "    pth: a":                                          `hiera.yaml:4: unknown argument "pth"`,
		level + "    path: a\n    glob: b":                            "hiera.yaml:3: level \"x\" needs exactly one",
		level + "    lookup_key: eyaml_lookup_key":                    "hiera.yaml:4: lookup_key names a Ruby backend",
		level + "    path: /etc/a":                                    "hiera.yaml:3: datadir and paths must be relative",
		level + "    path: \"%{lookup('a')}\"":                        "only variables",
		level + "    path: \"roles/%{facts.climb}.yaml\"":             "could lead outside",
		level + "    path: \"%{facts.dot}%{facts.dot}/a\"":            "could lead outside",
		level + "    glob: \"roles/%{facts.star}.yaml\"":              "not allowed in this path",
		common + "a: 1\nb: \"%{lookup('c')}\"\nc: \"%{lookup('b')}\"": "common.yaml:2: the lookup of \"b\" leads back to itself",
		common + "a: \"x%{alias('b')}\"":                              "common.yaml:1: an alias must be the whole value",
		common + "a: \"%{lokup('b')}\"":                               "not one of lookup",
		common + "a: \"%{facts.dot.x}\"":                              `a str has no key "x"`,
		common + "lookup_options:\n  a: {merge: depp}":                "common.yaml:2: argument \"strategy\" must be one of",
		common + "- a":    "common.yaml:1: want keys and values",
		common + doubling: "more than 16 MiB",
	} {
		root, _ := unpack(t, archive)
		if _, err := compile(t, root, value.MapOf("climb", "../nodes/db", "dot", ".", "star", "*")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s\n got %.300v\nwant %s", archive, err, want)
		}
	}
}

func TestAFactIsNeverInterpolatedAgain(t *testing.T) {
	root, _ := unpack(t, "-- hiera.yaml --\nversion: 5\n-- data/common.yaml --\nsecret: s\nshown: \"%{facts.x} %{facts.os.family}\"\n")
	got, err := compile(t, root, value.MapOf("x", "%{lookup('secret')}", "os", "Ubuntu", "os_family", "Debian"))
	if err != nil || got.At("shown") != "%{lookup('secret')} Debian" {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}
