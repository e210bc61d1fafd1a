package names

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/value"
)

// AliasesPath is where the system keeps its mail aliases. FreeBSD has a link there.
const AliasesPath = "/etc/aliases"

// entries joins each line with the indented ones that continue it.
func entries(lines []string) (joined []string) {
	for _, line := range lines {
		if last := len(joined) - 1; last >= 0 && strings.IndexAny(line, " \t") == 0 && strings.TrimSpace(line) != "" && parseAlias(joined[last]).name != "" {
			joined[last] += "\n" + line
		} else {
			joined = append(joined, line)
		}
	}
	return joined
}

type alias struct{ name, target, comment string }

var trailingComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s+#[^"\n]*(\n|$)`) })

func parseAlias(entry string) alias {
	name, target, found := strings.Cut(entry, ":")
	if name = strings.TrimSpace(name); !found || strings.HasPrefix(name, "#") {
		return alias{}
	}
	comment := strings.TrimRight(trailingComment().FindString(target), "\n")
	return alias{name, strings.Join(strings.Fields(trailingComment().ReplaceAllString(target, " ")), " "), comment}
}

// Aliases maps each mail alias in a file to its target.
func Aliases(h host.Reader, path string) (*value.Map, error) {
	lines, err := conf.Lines(h, path)
	all := value.NewMap(0)
	for _, entry := range entries(lines) {
		if a := parseAlias(entry); a.name != "" {
			all.Set(a.name, a.target)
		}
	}
	return all, err
}

// SetAlias returns what gives an alias its targets, or with none removes it, and then runs newaliases if that is installed.
func SetAlias(h host.Reader, path, name string, targets []string) (conf.Changes, error) {
	target := strings.TrimSpace(strings.Join(targets, ", "))
	if err := cmp.Or(conf.CheckWords("alias", name), conf.CheckLine("target", target)); err != nil {
		return nil, err
	} else if strings.Contains(name, ":") || targets != nil && target == "" {
		return nil, fmt.Errorf("the alias %q needs a name without a colon, and a target", name)
	}
	named := func(entry string) bool { return strings.Contains(entry, name) && parseAlias(entry).name == name }
	changes, err := conf.Edit(h, path, func(lines []string) []string {
		all, line := entries(lines), name+": "+target
		if targets == nil {
			return conf.Split(conf.Join(slices.DeleteFunc(all, named)))
		}
		if at := slices.IndexFunc(all, named); at >= 0 && parseAlias(all[at]).target == parseAlias(line).target {
			line = all[at]
		} else if at >= 0 {
			line += parseAlias(all[at]).comment
		}
		return conf.Split(conf.Join(conf.Replace(all, named, line)))
	}, name)
	if _, missing := h.LookPath("newaliases"); missing == nil && len(changes) > 0 {
		changes = append(changes, conf.Run(command.Tool("newaliases")))
	}
	return changes, err
}
