package packages

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
)

// Unneeded lists the packages that were installed only for others that no longer need them.
func (m Manager) Unneeded(ctx context.Context, h host.Reader) (names []string, err error) {
	var out string
	switch p := m.p.(type) {
	case apt:
		out, err = h.Output(ctx, command.Tool("apt-get", "-q", "--simulate", "autoremove"))
		for _, row := range rows(out, 2) {
			if row[0] == "Remv" {
				names = append(names, row[1])
			}
		}
	case dnf:
		if p.program == "yum" {
			return nil, errors.New("yum cannot list unneeded packages")
		}
		out, err = h.Output(ctx, command.Tool("dnf", "-q", "repoquery", "--unneeded", "--queryformat", "%{name} %{arch}\n"))
		for _, row := range rows(out, 2) {
			names = append(names, rpmName(h, row[0], row[1]))
		}
	case pacman:
		out, err = answer(ctx, h, command.Tool("pacman", "-Qdtq"), "warning: database file")
		names = strings.Fields(out)
	case freeBSD: // Its dry run has a line such as "\tlibffi: 3.4.4" for each.
		var result command.Result
		// Having found some, it exits with 1, as it does when its question is declined.
		if result, err = h.Query(ctx, command.Tool("pkg", "autoremove", "-n")); err == nil && result.Stderr != "" {
			err = result.Err()
		}
		for line := range strings.Lines(result.Stdout) {
			if name, _, found := strings.Cut(line, ": "); found && strings.HasPrefix(name, "\t") {
				names = append(names, name[1:])
			}
		}
	case apk: // It removes them as soon as they are not needed.
	default:
		return nil, errors.New("this package manager cannot list unneeded packages")
	}
	slices.Sort(names)
	return names, err
}
