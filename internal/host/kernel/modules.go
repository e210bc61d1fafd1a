package kernel

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
)

// Module is the name of a kernel module.
type Module string

type foreseenModule bool

// Canonical is the name that the kernel lists the module under. Linux takes - and _ as the same.
func (m Module) Canonical(h host.Reader) string {
	if isFreeBSD(h) {
		return strings.TrimSuffix(string(m), ".ko")
	}
	return strings.ReplaceAll(string(m), "-", "_")
}

// Loaded lists the loaded modules, sorted.
func Loaded(ctx context.Context, h host.Reader) (names []string, err error) {
	tool, column := "lsmod", 0
	if isFreeBSD(h) {
		tool, column = "kldstat", 4
	}
	lines, err := conf.AskLines(ctx, h, tool)
	for i, line := range lines {
		if fields := strings.Fields(line); i > 0 && len(fields) > column && fields[column] != "kernel" {
			names = append(names, Module(fields[column]).Canonical(h))
		}
	}
	slices.Sort(names)
	return names, err
}

// IsLoaded reports whether the module is loaded, which one that is built in never is.
func (m Module) IsLoaded(ctx context.Context, h host.Reader) (bool, error) {
	if err := conf.CheckWords("module name", string(m)); err != nil {
		return false, err
	} else if loaded, found := conf.Foreseen[foreseenModule](h, m.Canonical(h)); found {
		return bool(loaded), nil
	}
	names, err := Loaded(ctx, h)
	return slices.Contains(names, m.Canonical(h)), err
}

// indexed lists the modules in one of the running Linux kernel's indexes.
func indexed(h host.Reader, index string) (names []string, err error) {
	release, err := conf.Lines(h, "/proc/sys/kernel/osrelease")
	if err != nil || len(release) == 0 {
		return nil, err
	}
	lines, err := conf.Lines(h, path.Join("/lib/modules", release[0], index))
	for _, line := range lines {
		file, _, _ := strings.Cut(line, ".ko")
		names = append(names, Module(path.Base(file)).Canonical(h))
	}
	return names, err
}

// Available lists the modules that are built in or can be loaded, sorted.
func Available(h host.Reader) (names []string, err error) {
	if isFreeBSD(h) {
		found, err := filepath.Glob("/boot/*/*.ko")
		for _, file := range found {
			names = append(names, Module(path.Base(file)).Canonical(h))
		}
		return slices.Compact(slices.Sorted(slices.Values(names))), err
	}
	builtin, err := indexed(h, "modules.builtin")
	loadable, failure := indexed(h, "modules.dep")
	return slices.Sorted(slices.Values(append(builtin, loadable...))), cmp.Or(err, failure)
}

func (m Module) isBuiltIn(ctx context.Context, h host.Reader) (bool, error) {
	if isFreeBSD(h) {
		result, err := conf.Ask(ctx, h, "kldstat", "-q", "-m", m.Canonical(h))
		return result.Code == 0, err
	}
	builtin, err := indexed(h, "modules.builtin")
	return slices.Contains(builtin, m.Canonical(h)), err
}

func bootFile(h host.Reader) string {
	switch {
	case isFreeBSD(h):
		return loaderConf
	case h.Platform.Init == "systemd":
		return "/etc/modules-load.d/salt_managed.conf"
	}
	return "/etc/modules"
}

// bootEntry returns the module that a line of the boot file loads, or "".
func bootEntry(h host.Reader, line string) string {
	if isFreeBSD(h) {
		key, text := conf.Assignment(line)
		if name, found := strings.CutSuffix(key, "_load"); found && strings.EqualFold(text, "YES") {
			return name
		}
	} else if fields := strings.Fields(line); len(fields) > 0 && strings.IndexAny(fields[0], "#;") != 0 {
		return Module(fields[0]).Canonical(h)
	}
	return ""
}

// Persistent lists the modules that Load has been asked to load at boot, sorted.
func Persistent(h host.Reader) (names []string, err error) {
	lines, err := conf.Lines(h, bootFile(h))
	for _, line := range lines {
		if name := bootEntry(h, line); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// Switch is what loads or unloads a module.
type Switch struct {
	Module    string
	Now, Boot conf.Changes
}

// Apply makes the changes, and returns the modules that they touched, with those that came or went along.
func (s Switch) Apply(ctx context.Context, w host.Writer) (touched []string, err error) {
	before, err := Loaded(ctx, w.Reader)
	if err == nil {
		err = slices.Concat(s.Now, s.Boot).Apply(ctx, w)
	}
	if err != nil {
		return nil, err
	}
	after, err := Loaded(ctx, w.Reader)
	touched = slices.DeleteFunc(slices.Concat(before, after), func(name string) bool {
		return slices.Contains(before, name) && slices.Contains(after, name)
	})
	if len(s.Boot) > 0 && !slices.Contains(touched, s.Module) {
		touched = append(touched, s.Module)
	}
	return touched, err
}

func (m Module) turn(h host.Reader, on bool, linux, freeBSD string) conf.Changes {
	if isFreeBSD(h) {
		linux = freeBSD
	}
	return conf.Changes{conf.Run(command.Tool(linux, string(m))), conf.Note(m.Canonical(h), foreseenModule(on))}
}

// Load returns what loads the module, and with persist at every boot.
func (m Module) Load(ctx context.Context, h host.Reader, persist bool) (Switch, error) {
	s := Switch{Module: m.Canonical(h)}
	present, err := m.IsLoaded(ctx, h)
	if err == nil && !present {
		present, err = m.isBuiltIn(ctx, h)
	}
	if !present {
		s.Now = m.turn(h, true, "modprobe", "kldload")
	}
	if err != nil || !persist {
		return s, err
	}
	s.Boot, err = conf.Edit(h, bootFile(h), func(lines []string) []string {
		if isFreeBSD(h) {
			return conf.Assign(lines, s.Module+`_load="YES"`)
		} else if slices.ContainsFunc(lines, func(line string) bool { return bootEntry(h, line) == s.Module }) {
			return lines
		}
		return conf.Replace(lines, func(line string) bool { return strings.Trim(line, "# \t") == string(m) }, string(m))
	})
	return s, err
}

// Unload returns what unloads the module, and with persist deletes its line for boot or makes that a comment.
func (m Module) Unload(ctx context.Context, h host.Reader, persist, comment bool) (Switch, error) {
	s := Switch{Module: m.Canonical(h)}
	loaded, err := m.IsLoaded(ctx, h)
	if loaded {
		s.Now = m.turn(h, false, "rmmod", "kldunload")
	}
	if err != nil || !persist {
		return s, err
	}
	s.Boot, err = conf.Edit(h, bootFile(h), func(lines []string) (kept []string) {
		for _, line := range lines {
			if bootEntry(h, line) != s.Module {
				kept = append(kept, line)
			} else if comment {
				kept = append(kept, "#"+line)
			}
		}
		return kept
	})
	return s, err
}
