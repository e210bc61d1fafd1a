package validate_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/offline/validate"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin"
	"github.com/natron-cm/natron/states/compile"
)

// A mutation is one slip in one file.
type mutation struct {
	kind, file string
	line       int    // 0 if the file is deleted.
	word       string // What is no longer there. A line that uses it is as right a place as the slip's own.
	text       string
}

func mutate(random *rand.Rand, files map[string]string) (m mutation, ok bool) {
	names := slices.Sorted(maps.Keys(files))
	m.file = names[random.IntN(len(names))]
	lines := strings.SplitAfter(files[m.file], "\n")
	m.line = 1 + random.IntN(len(lines))
	line := lines[m.line-1]
	pick := func(pattern string) (start, end int, ok bool) {
		found := regexp.MustCompile(pattern).FindAllStringIndex(line, -1)
		if found == nil {
			return 0, 0, false
		}
		at := found[random.IntN(len(found))]
		return at[0], at[1], true
	}
	var start, end int
	switch m.kind = []string{"key", "key", "bracket", "bracket", "name", "name", "name", "indent", "indent", "file"}[random.IntN(10)]; m.kind {
	case "file":
		m.line, m.word = 0, strings.TrimSuffix(path.Base(strings.TrimSuffix(m.file, "/init.sls")), ".sls")
		return m, m.word != "top" || m.file == "pillar/top.sls" // Without a state top file, a tree is a formula.
	case "key":
		m.word = strings.Trim(regexp.MustCompile(`^[ -]*[^\s:]+:`).FindString(line), " -:")
		line, ok = "", m.word != ""
	case "bracket":
		start, end, ok = pick(`[][(){}]`)
		line = line[:start] + line[end:]
	case "name":
		if start, end, ok = pick(`[a-z_]{3,}`); ok {
			slip := start + random.IntN(end-start)
			m.word, line = line[start:end], line[:slip]+line[slip+1:]
		}
	case "indent":
		if ok = strings.TrimSpace(line) != ""; random.IntN(2) == 0 {
			line = strings.TrimPrefix(line, "  ")
		} else {
			line = "  " + line
		}
	}
	lines[m.line-1] = line
	m.text = strings.Join(lines, "")
	return m, ok && m.text != files[m.file]
}

// isAt also takes a line beside a deleted or shifted one: the text alone cannot tell which of the two is out of place.
func (m mutation) isAt(f *validate.Finding) bool {
	excerpt, _ := f.Pos.Excerpt()
	distance := f.Pos.Line - m.line
	near := distance == 0 || m.kind == "indent" && (distance == 1 || distance == -1) || m.kind == "key" && distance == -1
	return near && strings.HasSuffix(filepath.ToSlash(f.Pos.File.Path), m.file) || m.word != "" && strings.Contains(excerpt, m.word)
}

// breaks does what a real dry run does, with no part of the validator. It plans only the states
// that manage a file, and without their owners, as the others would fail for what this machine lacks.
func breaks(t *testing.T, base *call.Scope, hosts []string, dir, statesFolder string) bool {
	ctx, types := t.Context(), builtin.Types()
	trees := func(name string) tree.Environments {
		return tree.Local([]tree.Root{{Environment: "base", Folders: []string{filepath.Join(dir, name)}}})
	}
	for _, id := range hosts {
		setup, settings := base.Setup, *base.Config
		settings.ID, setup.Config, setup.Trees, setup.Grains = id, &settings, trees(statesFolder), base.Grains.Copy()
		setup.Grains.Update(value.MapOf("id", id, "host", id, "demo_home", "/srv/demo", "role", "web"))
		data, err := pillar.Compile(ctx, call.NewScope(setup), pillar.Request{Trees: trees("pillar")})
		setup.Pillars = func(context.Context, string) (*value.Map, error) { return data, err }
		s := call.NewScope(setup).Nested()
		entries, topErr := top.Select(ctx, s, top.Request{Trees: s.Trees})
		program := compile.Load(ctx, s, entries).Link()
		if err != nil || topErr != nil || program.Problems.Err() != nil {
			return true
		}
		for _, c := range program.Sequence {
			if c.Bind(types, "Linux", c.NameEntry, c.Args.Entries()).State == nil {
				return true
			}
			if c.TypeName() != "file.managed" {
				continue
			}
			c.Args.Update(value.MapOf("user", nil, "group", nil, "makedirs", true))
			state := c.Bind(types, "Linux", c.NameEntry, c.Args.Entries()).State
			if state == nil { // A stray argument is like an owner that was just taken out.
				continue
			}
			if _, err := state.Plan(ctx, states.Env{Scope: s, Self: &c.Ref, Required: c.Required, Dependents: c.Dependents, Run: &memo.Store{}}); err != nil {
				return true
			}
		}
	}
	return false
}

func readFolder(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if extension := path.Ext(name); err == nil && (extension == ".sls" || extension == ".jinja") {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			files[name] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestMutationsThatBreakARunAreReported(t *testing.T) {
	const perTree = 300
	_, mended := readTree(t, "testdata/mended.txt")
	base := calltest.New(t, nil, slices.Collect(maps.Values(catalog.Functions())))
	base.Log = nil
	random := rand.New(rand.NewPCG(1, 2))
	var broken, reported, placed int
	for _, files := range []map[string]string{readFolder(t, "../../../examples/demo"), readFolder(t, "../../../examples/ssh"), mended} {
		dir, statesFolder, hosts := folderOf(t, files), "salt", []string{"web1", "web2", "db1"}
		if files["salt/top.sls"] == "" {
			statesFolder, hosts[1] = "states", "app1"
		}
		inventory := "hosts:\n"
		for _, id := range hosts {
			inventory += fmt.Sprintf("  %s: {grains: {demo_home: /srv/demo, role: web}}\n", id)
		}
		calltest.WriteFiles(t, dir, map[string]string{"hosts.yaml": inventory})
		if breaks(t, base, hosts, dir, statesFolder) {
			t.Fatalf("the tree with %s is broken as it is", slices.Sorted(maps.Keys(files)))
		}
		for tried := map[mutation]bool{}; len(tried) < perTree; {
			m, ok := mutate(random, files)
			if !ok || tried[m] {
				continue
			}
			tried[m] = true
			if calltest.WriteFiles(t, dir, map[string]string{m.file: m.text}); m.line == 0 {
				_ = os.Remove(filepath.Join(dir, m.file))
			}
			if breaks(t, base, hosts, dir, statesFolder) {
				errors := slices.DeleteFunc(check(t, dir).Findings, func(f *validate.Finding) bool { return f.Level != validate.Error })
				switch broken++; {
				case len(errors) == 0:
					t.Logf("missed: %s %s:%d %s", m.kind, m.file, m.line, m.word)
				case slices.ContainsFunc(errors, m.isAt):
					reported, placed = reported+1, placed+1
				default:
					reported++
					t.Logf("misplaced: %s %s:%d %s, as %s", m.kind, m.file, m.line, m.word, describe(errors[0]))
				}
			}
			calltest.WriteFiles(t, dir, map[string]string{m.file: files[m.file]})
		}
	}
	t.Logf("%d mutations break a run; %d are reported, %d at the right line", broken, reported, placed)
	if broken < perTree || reported*100 < broken*99 || placed*100 < broken*95 {
		t.Fail()
	}
}
