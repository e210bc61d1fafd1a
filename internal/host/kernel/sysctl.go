// Package kernel owns the kernel's parameters and modules, as they are now and at the next boot.
package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

const loaderConf = "/boot/loader.conf"

func isFreeBSD(h host.Reader) bool { return h.Platform.Kernel == "FreeBSD" }

// Parameter is the name of a sysctl.
type Parameter string

type foreseenParameter string

// path swaps dots and slashes as sysctl.d(5) does, so that net.ipv4.conf.eth0/1.rp_filter names the interface eth0.1.
func (p Parameter) path() string {
	name := string(p)
	if at := strings.IndexAny(name, "./"); at >= 0 && name[at] == '.' {
		name = strings.NewReplacer(".", "/", "/", ".").Replace(name)
	}
	return path.Join("/proc/sys", path.Clean("/"+name))
}

func (p Parameter) check() error {
	if strings.Contains(string(p), "=") {
		return fmt.Errorf("%q is not a valid sysctl name", p)
	}
	return conf.CheckWords("sysctl name", string(p))
}

// Get returns the parameter's value.
func (p Parameter) Get(ctx context.Context, h host.Reader) (string, error) {
	if err := p.check(); err != nil {
		return "", err
	} else if text, found := conf.Foreseen[foreseenParameter](h, string(p)); found {
		return string(text), nil
	}
	missing := host.Absentf("sysctl %s does not exist", p)
	if isFreeBSD(h) {
		result, err := conf.Ask(ctx, h, "sysctl", "-n", string(p))
		if strings.Contains(result.Stderr, "unknown oid") {
			return "", missing
		}
		return strings.TrimSpace(result.Stdout), cmp.Or(err, result.Err())
	}
	data, err := files.Read(h, p.path())
	if files.IsMissing(err) {
		return "", missing
	}
	return strings.TrimSpace(string(data)), err
}

// Assign returns what gives the running kernel a value.
func (p Parameter) Assign(ctx context.Context, h host.Reader, text string) (conf.Changes, error) {
	if err := conf.CheckLine("value", text); err != nil {
		return nil, err
	}
	has, err := p.Get(ctx, h)
	switch {
	case errors.Is(err, fs.ErrPermission): // Some, such as vm.drop_caches, can only be written.
	case err != nil || conf.SameWords(has, text):
		return nil, err
	case isFreeBSD(h):
		return conf.Changes{conf.Set(command.Tool("sysctl", string(p)+"="+text), string(p), foreseenParameter(text))}, nil
	}
	return conf.Changes{files.Put(p.path(), files.Text(text+"\n"), files.Attributes{})}, nil
}

// DefaultConfig is the file that parameters are kept in. Its name is Salt's, so that no second file overrides it.
func DefaultConfig(h host.Reader) string {
	if h.Platform.Init == "systemd" {
		return "/etc/sysctl.d/99-salt.conf"
	}
	return "/etc/sysctl.conf"
}

// Persist keeps the value in a file and then is Assign, so as in Salt it is kept for the next boot even if this kernel refuses it.
// For a parameter that the kernel lacks, the changes come with an error that is host.IsAbsent. A tunable in FreeBSD's loader.conf is only kept.
func (p Parameter) Persist(ctx context.Context, h host.Reader, text, config string) (conf.Changes, error) {
	config, line := cmp.Or(config, DefaultConfig(h)), string(p)+" = "+text
	tunable := isFreeBSD(h) && strings.HasPrefix(config, loaderConf)
	if tunable || isFreeBSD(h) && strings.ContainsAny(text, " \t#") {
		line = string(p) + `="` + text + `"`
	} else if isFreeBSD(h) {
		line = string(p) + "=" + text
	}
	if err := cmp.Or(p.check(), conf.CheckLine("value", text)); err != nil {
		return nil, err
	}
	kept, err := conf.Edit(h, config, func(lines []string) []string {
		if !isFreeBSD(h) && !files.Exists(h, config) {
			lines = []string{"#", "# Kernel sysctl configuration", "#"}
		}
		return conf.Assign(lines, line)
	}, string(p))
	if err != nil || tunable {
		return kept, err
	}
	now, err := p.Assign(ctx, h, text)
	return append(kept, now...), err
}

// Parameters returns those of the running kernel, or those that a file sets.
func Parameters(ctx context.Context, h host.Reader, config string) (*value.Map, error) {
	var lines []string
	var err error
	if config != "" {
		lines, err = conf.Lines(h, config)
	} else {
		lines, err = conf.AskLines(ctx, h, argv.Of("sysctl", "-a").If(isFreeBSD(h), "-e")...)
	}
	all := value.NewMap(len(lines))
	for _, line := range lines {
		if name, text := conf.Assignment(line); name != "" && !strings.ContainsAny(name, " \t<") {
			all.Set(name, text)
		}
	}
	return all, err
}
