package plugin

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/tree"
)

// A kind is what a plugin can give, named by the folder that holds it in Python.
type kind string

const (
	functionKind kind = "_modules"
	stateKind    kind = "_states"
	grainKind    kind = "_grains"
	pillarKind   kind = "_pillar"
	utilityKind  kind = "_utils"

	programFolder = "_plugins"
	grainPrograms = programFolder + "/grains"
)

// source is a file of the tree that gives a module.
type source struct {
	file    string
	module  string // By its file's name.
	program bool   // An executable, and not Python.
	// aliases are the names that Python's __virtual__ could return. Only running it tells which does.
	aliases []string
}

// index lists the sources of one kind: programs, then Python. It starts nothing.
func index(ctx context.Context, t tree.Tree, k kind) ([]source, error) {
	programs, err := filesBelow(ctx, t, programFolder)
	if err != nil {
		return nil, err
	}
	var sources []source
	for _, file := range programs {
		folder := path.Dir(file)
		if module, ok := programName(path.Base(file)); ok && (folder == grainPrograms || folder == programFolder && k != grainKind) {
			sources = append(sources, source{file: file, module: module, program: true})
		}
	}
	scripts, err := filesBelow(ctx, t, string(k))
	for _, file := range scripts {
		module, ok := pythonName(strings.TrimPrefix(file, string(k)+"/"))
		if !ok {
			continue
		}
		text, err := t.Read(ctx, file)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source{file: file, module: module, aliases: aliasesIn(string(text))})
	}
	return sources, err
}

func filesBelow(ctx context.Context, t tree.Tree, folder string) (names []string, err error) {
	entries, err := t.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if e.Mode.IsRegular() && !strings.Contains(e.Name, "/__pycache__/") {
			names = append(names, e.Name)
		}
	}
	return names, err
}

var (
	programPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z]\w*)(?:\.([a-z]+-[a-z0-9]+))?(?:\.(\w+))?$`)
	})
	virtualPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^__virtual(?:name|_aliases)__\b.*|^def __virtual__.*\n(?:[ \t#].*\n?|\r?\n)*`)
	})
	quotedPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:return|=|\(|,|else)\s*['"](\w+)['"]`) })
)

// programName reads NAME[.OS-ARCH][.EXTENSION]. It passes over programs for other platforms, and notes.
func programName(base string) (module string, ok bool) {
	parts := programPattern().FindStringSubmatch(base)
	if parts == nil || parts[1] == "README" || slices.Contains([]string{"md", "txt", "bak", "orig"}, parts[3]) ||
		parts[2] != "" && parts[2] != runtime.GOOS+"-"+runtime.GOARCH || parts[3] == "exe" && runtime.GOOS != "windows" {
		return "", false
	}
	return parts[1], true
}

// pythonName takes NAME.py and NAME/__init__.py.
func pythonName(relative string) (module string, ok bool) {
	module, ok = strings.CutSuffix(relative, ".py")
	module = strings.TrimSuffix(module, "/__init__")
	return module, ok && !strings.ContainsAny(module, "/.") && !strings.HasPrefix(module, "_")
}

func aliasesIn(text string) (names []string) {
	if !strings.Contains(text, "__virtual") {
		return nil
	}
	for _, found := range quotedPattern().FindAllStringSubmatch(strings.Join(virtualPattern().FindAllString(text, -1), "\n"), -1) {
		names = append(names, found[1])
	}
	return names
}

func (s source) mayGive(wanted func(module string) bool) bool {
	return wanted(s.module) || slices.ContainsFunc(s.aliases, wanted)
}

func only(module string) func(string) bool { return func(other string) bool { return other == module } }

// Concern reports whether some environment's plugins may have a part in a call of a function, so
// that its job should bring the trees along. It lists a few folders, and takes no snapshot.
func Concern(ctx context.Context, trees tree.Environments, function string) bool {
	module := call.ModuleOf(function)
	for _, name := range trees.Names() {
		t, err := trees.Tree(ctx, name)
		if err != nil {
			continue // A job that needs the tree reports this.
		}
		sources, _ := index(ctx, t, functionKind)
		if slices.ContainsFunc(sources, func(s source) bool { return s.mayGive(only(module)) }) {
			return true
		}
		if module == "grains" {
			if sources, _ = index(ctx, t, grainKind); len(sources) > 0 {
				return true
			}
		}
	}
	return false
}

// Modules lists the modules that the programs of a tree may give, on any platform.
func Modules(ctx context.Context, t tree.Tree) (modules []string) {
	files, _ := filesBelow(ctx, t, programFolder) // What cannot be listed gives nothing.
	for _, file := range files {
		modules = append(modules, call.ModuleOf(path.Base(file)))
	}
	return modules
}
