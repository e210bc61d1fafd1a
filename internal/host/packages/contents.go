package packages

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/value"
)

// inventory is what a manager knows of the packages that it has installed.
type inventory interface {
	// contents is a command that prints a package's paths, one to a line.
	contents(name string) command.Spec
	// owner names the package that a path belongs to, or gives "".
	owner(ctx context.Context, h host.Reader, path string) (string, error)
	// details gives Salt's keys, each followed by its placeholder in the manager's query format, and the command that fills those.
	details(name string) (fields []string, query func(format string) command.Spec)
}

// Contents lists the paths of an installed package.
func (m Manager) Contents(ctx context.Context, h host.Reader, name string) (paths []string, err error) {
	if m.p == (installer{}) {
		return nil, errNoInventory
	}
	out, err := h.Output(ctx, m.p.contents(name))
	for line := range strings.Lines(out) {
		line = strings.TrimSuffix(line, "\n")
		if m.p == (apk{}) && line != "" && !strings.HasSuffix(line, " contains:") {
			line = "/" + line
		}
		if strings.HasPrefix(line, "/") { // Other lines are remarks, as on a diversion.
			paths = append(paths, line)
		}
	}
	return paths, err
}

// Owner names the installed package that a path belongs to, or gives "".
func (m Manager) Owner(ctx context.Context, h host.Reader, path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%q is not an absolute path", path)
	}
	return m.p.owner(ctx, h, path)
}

// Details describes an installed package.
func (m Manager) Details(ctx context.Context, h host.Reader, name string) (*value.Map, error) {
	const separator = "\x1f"
	fields, query := m.p.details(name)
	if query == nil {
		return nil, errors.New("this package manager cannot describe packages")
	}
	var format strings.Builder
	for i := 1; i < len(fields); i += 2 {
		format.WriteString(fields[i] + separator)
	}
	out, err := h.Output(ctx, query(format.String()))
	details := value.NewMap(len(fields) / 2)
	for i, text := range strings.Split(out, separator) {
		if 2*i < len(fields) && text != "" && text != "(none)" {
			details.Set(fields[2*i], text)
		}
	}
	return details, err
}

func (apt) contents(name string) command.Spec {
	return command.Tool("dpkg-query", "--listfiles", name)
}

// owner reads lines such as "libc6:amd64, other: /path". dpkg takes the path for a pattern, unless it is escaped.
func (apt) owner(ctx context.Context, h host.Reader, path string) (string, error) {
	escaped := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
	out, err := answer(ctx, h, command.Tool("dpkg-query", "--search", escaped), "no path found")
	for line := range strings.Lines(out) {
		if !strings.HasPrefix(line, "diversion by ") && !strings.HasPrefix(line, "local diversion ") {
			name, _, _ := strings.Cut(line, ":")
			return name, err
		}
	}
	return "", err
}

func (apt) details(name string) ([]string, func(string) command.Spec) {
	return strings.Fields(`name ${Package} version ${Version} architecture ${Architecture} packager ${Maintainer} source ${source:Package}
			group ${Section} url ${Homepage} installed_size ${Installed-Size} summary ${binary:Summary} description ${Description}`),
		func(format string) command.Spec {
			return command.Tool("dpkg-query", "--show", "--showformat="+format, name)
		}
}

func (rpm) contents(name string) command.Spec { return command.Tool("rpm", "-ql", name) }

func (rpm) owner(ctx context.Context, h host.Reader, path string) (string, error) {
	out, err := answer(ctx, h, command.Tool("rpm", "-qf", "--queryformat", `%{NAME}\n`, path), "No such file")
	return lastWord(out, 1), err
}

func (rpm) details(name string) ([]string, func(string) command.Spec) {
	return strings.Fields(`name %{NAME} epoch %{EPOCH} version %{VERSION} release %{RELEASE} arch %{ARCH} vendor %{VENDOR} packager %{PACKAGER}
			source_rpm %{SOURCERPM} group %{GROUP} url %{URL} license %{LICENSE} size %{SIZE} summary %{SUMMARY} description %{DESCRIPTION}`),
		func(format string) command.Spec { return command.Tool("rpm", "-q", "--queryformat", format, name) }
}

func (apk) contents(name string) command.Spec { return command.Tool("apk", "info", "-L", name) }

func (apk) owner(ctx context.Context, h host.Reader, path string) (string, error) {
	out, err := answer(ctx, h, command.Tool("apk", "info", "-q", "--who-owns", path), "Could not find owner")
	return lastWord(out, 1), err
}

func (apk) details(string) ([]string, func(string) command.Spec) { return nil, nil }

func (pacman) contents(name string) command.Spec { return command.Tool("pacman", "-Qlq", name) }

func (pacman) owner(ctx context.Context, h host.Reader, path string) (string, error) {
	out, err := answer(ctx, h, command.Tool("pacman", "-Qoq", path), "No package owns")
	return lastWord(out, 1), err
}

func (pacman) details(string) ([]string, func(string) command.Spec) { return nil, nil }

func (freeBSD) contents(name string) command.Spec { return command.Tool("pkg", "query", "%Fp", name) }

// owner reads name-version. A version has no dash.
func (freeBSD) owner(ctx context.Context, h host.Reader, path string) (string, error) {
	out, err := answer(ctx, h, command.Tool("pkg", "which", "-q", path), notBootstrapped)
	found := lastWord(out, 1)
	return found[:max(0, strings.LastIndexByte(found, '-'))], err
}

func (freeBSD) details(name string) ([]string, func(string) command.Spec) {
	return strings.Fields("name %n version %v origin %o packager %m url %w size %sb summary %c description %e"),
		func(format string) command.Spec { return command.Tool("pkg", "query", format, name) }
}
