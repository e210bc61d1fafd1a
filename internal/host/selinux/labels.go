package selinux

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/value"
)

// Context is a label. An empty part stands for any.
type Context struct{ User, Role, Type, Level string }

func parseContext(text string) Context {
	parts := append(strings.SplitN(strings.TrimSpace(text), ":", 4), "", "", "")
	if text == noLabel {
		return Context{Type: noLabel}
	}
	return Context{parts[0], parts[1], parts[2], parts[3]}
}

const noLabel = "<<None>>"

// Value gives Salt's form.
func (c Context) Value() *value.Map {
	return value.MapOf("sel_user", c.User, "sel_role", c.Role, "sel_type", c.Type, "sel_level", c.Level)
}

// Has reports whether the label has those parts that want gives.
func (c Context) Has(want Context) bool {
	return cmp.Or(want.User, c.User) == c.User && cmp.Or(want.Level, c.Level) == c.Level &&
		(cmp.Or(want.Type, c.Type) == c.Type || c.Type == noLabel && strings.EqualFold(want.Type, noLabel))
}

// FileSpec is a pattern of paths, and semanage's letter for the kind of file.
type FileSpec struct{ Pattern, Kind string }

// KindName is how semanage lists the kind.
func (f FileSpec) KindName() string {
	return map[string]string{
		"a": "all files", "f": "regular file", "d": "directory", "c": "character device",
		"b": "block device", "s": "socket", "l": "symbolic link", "p": "named pipe",
	}[f.Kind]
}

// Label returns the policy's label for the files, or nil. With local, only one that was added on this host counts.
func (f FileSpec) Label(ctx context.Context, h host.Reader, local bool) (*Context, error) {
	if label, found := conf.Foreseen[*Context](h, f.Kind+f.Pattern); found {
		return label, nil
	}
	lines, err := conf.AskLines(ctx, h, argv.Of("semanage", "fcontext", "-l").If(local, "-C")...)
	for _, line := range slices.Backward(lines) {
		if rest, found := strings.CutPrefix(line, f.Pattern+" "); found {
			if label, found := strings.CutPrefix(strings.TrimSpace(rest), f.KindName()+" "); found {
				return new(parseContext(strings.TrimSpace(label))), err
			}
		}
	}
	return nil, err
}

// Set returns what gives the files a label in the policy; exists says that they have another.
func (f FileSpec) Set(want Context, exists bool) conf.Changes {
	list := argv.Of("semanage", "fcontext", addOrModify(exists), "-f", f.Kind, "-t", want.Type).Option("-s", want.User).Option("-r", want.Level)
	return conf.Changes{conf.Run(list.Add("--", f.Pattern).Tool()), conf.Note(f.Kind+f.Pattern, &want), conf.Note("", foreseenPolicy{})}
}

// Delete returns what takes the files' label out of the policy.
func (f FileSpec) Delete() conf.Changes {
	return conf.Changes{conf.Set(command.Tool("semanage", "fcontext", "-d", "-f", f.Kind, "--", f.Pattern), f.Kind+f.Pattern, (*Context)(nil)), conf.Note("", foreseenPolicy{})}
}

type foreseenPolicy struct{}

// PolicyWouldChange reports whether a dry run has passed over a change to file labels, which restorecon cannot know of.
func PolicyWouldChange(h host.Reader) bool {
	_, found := conf.Foreseen[foreseenPolicy](h, "")
	return found
}

func addOrModify(exists bool) string {
	if exists {
		return "-m"
	}
	return "-a"
}

// Restore is the call that gives files the policy's labels. With dry it only says what it would do.
func Restore(path string, recursive, dry bool) command.Spec {
	return argv.Of("restorecon", "-v", "-F").If(dry, "-n").If(recursive, "-R").Add("--", path).Tool()
}

var relabelLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:Would relabel|Relabeled|restorecon reset) (.*) (?:from|context) (\S*?)(?: to |->)(\S+)$`)
})

// Relabelled reads what Restore printed: for each path, the old and new parts of its label that differ.
func Relabelled(output string) *value.Map {
	all := value.NewMap(0)
	for _, found := range relabelLine().FindAllStringSubmatch(output, -1) {
		from, to := parseContext(found[2]).Value(), parseContext(found[3]).Value()
		for part := range from.Clone().Names() {
			if from.At(part) == to.At(part) {
				from.Delete(part)
				to.Delete(part)
			}
		}
		all.Set(found[1], value.MapOf("old", from, "new", to))
	}
	return all
}

// Port is a protocol and a port, or a range such as 8000-8010.
type Port struct{ Protocol, Number string }

type foreseenPort []string

var validPort = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(tcp|udp|sctp|dccp)/(\d+(?:-\d+)?)$`) })

// ParsePort takes the first of the texts that is like tcp/8080.
func ParsePort(texts ...string) (Port, error) {
	for _, text := range texts {
		if found := validPort().FindStringSubmatch(text); found != nil {
			return Port{found[1], found[2]}, nil
		}
	}
	return Port{}, errors.New("give a name such as tcp/8080, or protocol and port")
}

// Types lists those that the policy gives exactly this port. With local, only those added on this host count.
func (p Port) Types(ctx context.Context, h host.Reader, local bool) (types []string, err error) {
	if foreseen, found := conf.Foreseen[foreseenPort](h, p.Protocol+p.Number); found {
		return foreseen, nil
	}
	lines, err := conf.AskLines(ctx, h, argv.Of("semanage", "port", "-l").If(local, "-C")...)
	for _, line := range lines {
		if f := strings.Fields(strings.ReplaceAll(line, ",", " ")); len(f) > 2 && f[1] == p.Protocol && slices.Contains(f[2:], p.Number) {
			types = append(types, f[0])
		}
	}
	return types, err
}

// Set returns what gives the port a type; exists says that it has another.
func (p Port) Set(want Context, exists bool) conf.Changes {
	list := argv.Of("semanage", "port", addOrModify(exists), "-t", want.Type, "-p", p.Protocol).Option("-r", want.Level).Add(p.Number)
	return conf.Changes{conf.Set(list.Tool(), p.Protocol+p.Number, foreseenPort{want.Type})}
}

// Delete returns what takes away the type that was added for the port.
func (p Port) Delete() conf.Changes {
	return conf.Changes{conf.Set(command.Tool("semanage", "port", "-d", "-p", p.Protocol, p.Number), p.Protocol+p.Number, foreseenPort{})}
}
