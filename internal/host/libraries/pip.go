package libraries

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/files"
)

// Pip is the pip of one Python.
type Pip struct {
	Program
	Target string // A folder that takes the place of that Python's own packages.
}

// VirtualenvPython returns the interpreter of a virtual environment.
func VirtualenvPython(h host.Reader, folder string) string {
	if h.Platform.Kernel == "Windows" {
		return filepath.Join(folder, "Scripts", "python.exe")
	}
	return filepath.Join(folder, "bin", "python")
}

// SystemPython returns the name of the host's own interpreter.
func SystemPython(h host.Reader) string {
	if h.Platform.Kernel == "Windows" {
		return "python"
	}
	return "python3"
}

// NewPip returns the pip that where leads to: a virtual environment, a Python, a pip, or "" for the system's.
func NewPip(h host.Reader, where string, program Program) Pip {
	if where = cmp.Or(where, SystemPython(h)); filepath.IsAbs(where) && files.IsDir(h, where) {
		inside := filepath.Join(where, "python")
		if where = VirtualenvPython(h, where); !files.Exists(h, where) && files.Exists(h, inside) {
			where = inside
		}
	}
	program.Argv = argv.Of(where).If(strings.Contains(filepath.Base(where), "python"), "-m", "pip")
	program.Env = append([]string{"PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1"}, program.Env...)
	return Pip{Program: program}
}

// List implements Manager.
func (p Pip) List(ctx context.Context, h host.Reader) (Installed, error) {
	result, err := p.list(ctx, h, argv.Of("list", "--format=json").Joined("--path", p.Target)...)
	if strings.Contains(result.Stderr, "No module named pip") {
		return nil, host.Absentf("%s has no pip", result.Program)
	} else if err = cmp.Or(err, result.Err()); err != nil {
		return nil, err
	}
	var listed []struct{ Name, Version string }
	if err := json.NewDecoder(strings.NewReader(result.Stdout)).Decode(&listed); err != nil {
		return nil, fmt.Errorf("the answer of pip list: %w", err)
	}
	installed := Installed{}
	for _, one := range listed {
		installed[one.Name] = append(installed[one.Name], one.Version)
	}
	return installed, nil
}

// Requirement is what can be told of a request to pip without asking it.
type Requirement struct {
	Name     string // Empty for a folder or URL that does not say.
	Versions string // Such as ">=1.2,<2".
	IsDirect bool   // It says where the package is, and so does not come from an index.
	Marked   bool   // It has extras or a marker, which only pip can judge.
}

var pipSyntax = sync.OnceValue(func() (s struct{ named, egg, separators *regexp.Regexp }) {
	s.named = regexp.MustCompile(`^\s*([A-Za-z0-9][\w.-]*)\s*(\[[^\]]*\])?\s*(?:(@.*)|\(?([<>=!~][^;)]*)?\)?\s*(;.*)?)$`)
	s.egg, s.separators = regexp.MustCompile(`[#&]egg=([A-Za-z0-9][\w.-]*)`), regexp.MustCompile(`[-_.]+`)
	return s
})

// ParseRequirement reads a request to pip.
func ParseRequirement(request string) Requirement {
	if parts := strings.Split(path.Base(request), "-"); strings.HasSuffix(request, ".whl") && len(parts) >= 5 {
		return Requirement{Name: parts[0], Versions: "==" + parts[1], IsDirect: true}
	} else if match := pipSyntax().egg.FindStringSubmatch(request); match != nil {
		return Requirement{Name: match[1], IsDirect: true}
	} else if match := pipSyntax().named.FindStringSubmatch(request); match != nil {
		return Requirement{Name: match[1], Versions: match[4], IsDirect: match[3] != "", Marked: match[2]+match[5] != ""}
	}
	return Requirement{IsDirect: true}
}

// Find implements Manager. It goes by name and version alone.
func (p Pip) Find(ctx context.Context, h host.Reader, request string) (string, error) {
	canonical := func(name string) string { return pipSyntax().separators.ReplaceAllString(strings.ToLower(name), "-") }
	wanted := ParseRequirement(request)
	installed, err := p.List(ctx, h)
	for name, versions := range installed {
		if canonical(name) == canonical(wanted.Name) && pythonVersionSatisfies(versions[0], wanted.Versions) {
			return name, nil
		}
	}
	return "", err
}

// Remove implements Manager.
func (p Pip) Remove(ctx context.Context, w host.Writer, names ...string) error {
	return w.Do(ctx, p.Spec(argv.Of("uninstall", "--yes", "--").Add(names...)...))
}

// WouldInstall asks pip what an install with these arguments would bring. It builds nothing, so it does not
// know if that needs a package that is not a wheel; nor does a pip before 22.2.
func (p Pip) WouldInstall(ctx context.Context, h host.Reader, arguments ...string) (_ Installed, known bool) {
	output, err := h.Output(ctx, p.Spec(argv.Of("install", "--dry-run", "--quiet", "--report=-", "--only-binary=:all:").Add(arguments...)...))
	var report struct {
		Install []struct {
			Metadata struct{ Name, Version string }
		}
	}
	known = err == nil && json.Unmarshal([]byte(output), &report) == nil
	coming := Installed{}
	for _, one := range report.Install {
		coming[one.Metadata.Name] = []string{one.Metadata.Version}
	}
	return coming, known
}
