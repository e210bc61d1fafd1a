package settings

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// RC says which of FreeBSD's rc files are meant: by default, the host's rc_conf_files.
type RC struct{ File, Jail string }

// Variable is an rc variable, and the file that sets it.
type Variable struct{ File, Name, Value string }

const rcDefaults = "/etc/defaults/rc.conf"

func (rc RC) sysrc(arguments ...string) argv.List {
	return argv.Of("sysrc", "-v").Option("-f", rc.File).Option("-j", rc.Jail).Add(arguments...)
}

func (rc RC) key(name string) string { return rc.File + "\x00" + rc.Jail + "\x00" + name }

func (rc RC) list(ctx context.Context, h host.Reader, what string) (all []Variable, err error) {
	// Not through conf.Ask: file states edit rc.conf too.
	result, err := h.Query(ctx, rc.sysrc(what).Tool())
	if err != nil || strings.Contains(result.Stderr+result.Stdout, "unknown variable") {
		return nil, err
	}
	for _, line := range conf.Split(result.Stdout) {
		file, rest, _ := strings.Cut(line, ": ")
		if name, text, found := strings.Cut(rest, ":"); found && strings.HasPrefix(file, "/") {
			all = append(all, Variable{file, name, strings.TrimPrefix(text, " ")})
		} else if len(all) > 0 {
			all[len(all)-1].Value += "\n" + line
		}
	}
	return all, result.Err()
}

// All lists the variables that are set, and with defaults those that only have one.
func (rc RC) All(ctx context.Context, h host.Reader, defaults bool) ([]Variable, error) {
	return rc.list(ctx, h, map[bool]string{false: "-a", true: "-A"}[defaults])
}

var validVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })

// Get returns a variable, or nothing if it is unset.
func (rc RC) Get(ctx context.Context, h host.Reader, name string) ([]Variable, error) {
	if !validVariable().MatchString(name) {
		return nil, fmt.Errorf("%q is not a valid rc variable", name)
	} else if foreseen, found := conf.Foreseen[[]Variable](h, rc.key(name)); found {
		return foreseen, nil
	} else if rc.File != "" && rc.Jail == "" && !files.Exists(h, rc.File) {
		return nil, nil
	}
	return rc.list(ctx, h, name)
}

// Set returns what gives a variable a value, given what Get found, and what Get will then find.
func (rc RC) Set(old []Variable, name, text string) (conf.Changes, []Variable) {
	now := []Variable{{cmp.Or(rc.File, "/etc/rc.conf"), name, text}}
	if len(old) > 0 && old[0].Value == text {
		return nil, old
	} else if len(old) > 0 && old[0].File != rcDefaults {
		now[0].File = old[0].File
	}
	return conf.Changes{conf.Set(rc.sysrc(name+"="+text).Tool(), rc.key(name), now)}, now
}

// Remove returns what unsets a variable that Get found. Its default stays.
func (rc RC) Remove(old []Variable) conf.Changes {
	if len(old) == 0 || old[0].File == rcDefaults {
		return nil
	}
	return conf.Changes{conf.Set(rc.sysrc("-x", old[0].Name).Tool(), rc.key(old[0].Name), []Variable{})}
}

// ByFile gives variables in Salt's form: a mapping for each file, or None if there are none.
func ByFile(variables []Variable) value.Value {
	if len(variables) == 0 {
		return nil
	}
	all := value.NewMap(1)
	for _, v := range variables {
		if !all.Has(v.File) {
			all.Set(v.File, value.NewMap(1))
		}
		all.At(v.File).(*value.Map).Set(v.Name, v.Value)
	}
	return all
}
