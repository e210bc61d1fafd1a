package firewall

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// Section is a zone or service of firewalld: its lists, under the headings that firewall-cmd prints.
type Section map[string][]string

// Object names a zone or a service in firewalld's permanent configuration.
type Object struct{ Kind, Name string }

// List is one of an object's lists: its heading, and the word for an item in firewall-cmd's options.
type List struct{ Heading, Item string }

// Ask runs firewall-cmd to learn something, and returns the words of its answer.
func Ask(ctx context.Context, h host.Reader, options ...string) ([]string, error) {
	lines, err := askLines(ctx, h, options...)
	return strings.Fields(conf.Join(lines)), err
}

func askLines(ctx context.Context, h host.Reader, options ...string) ([]string, error) {
	const notRunning = 252
	result, err := conf.Ask(ctx, h, argv.Of("firewall-cmd").Add(options...)...)
	if result.Code == notRunning {
		return nil, host.Absentf("firewalld is not running")
	}
	return conf.Split(result.Stdout), cmp.Or(err, result.Err())
}

// Do returns what runs firewall-cmd, with no effect on what a dry run reads.
func Do(options ...string) files.Change {
	return conf.Set(argv.Of("firewall-cmd").Add(options...).Tool(), "", struct{}{})
}

// parseSections reads names, each followed by indented headings. The items of a list follow its heading, or have a line each.
func parseSections(lines []string) map[string]Section {
	all, section, heading := map[string]Section{}, Section{}, ""
	for _, line := range lines {
		switch item := strings.TrimSpace(line); {
		case item == "":
		case line[0] == '\t':
			section[heading] = append(section[heading], item)
		case line[0] == ' ':
			heading, item, _ = strings.Cut(item, ":")
			section[heading] = strings.Fields(item)
		default:
			section = Section{}
			all[strings.Fields(item)[0]] = section
		}
	}
	return all
}

// Zones describes every zone, with one call: firewall-cmd is slow to start.
func Zones(ctx context.Context, h host.Reader, permanent bool) (map[string]Section, error) {
	lines, err := askLines(ctx, h, argv.Of().If(permanent, "--permanent").Add("--list-all-zones")...)
	return parseSections(lines), err
}

// Read returns the caller's own copy of the object's lists, or nil if it does not exist.
func (o Object) Read(ctx context.Context, h host.Reader) (Section, error) {
	if section, found := conf.Foreseen[Section](h, o.option()); found {
		return maps.Clone(section), nil
	} else if o.Kind == "zone" {
		zones, err := Zones(ctx, h, true)
		return zones[o.Name], err
	}
	lines, err := askLines(ctx, h, "--permanent", "--info-service="+o.Name)
	if err != nil && strings.Contains(err.Error(), "INVALID_SERVICE") {
		return nil, nil
	}
	return parseSections(lines)[o.Name], err
}

func (o Object) option() string { return "--" + o.Kind + "=" + o.Name }

// Create returns what makes the object.
func (o Object) Create() files.Change { return Do("--permanent", "--new-"+o.Kind+"="+o.Name) }

// Change returns what applies options, which must be of one kind, to the object.
func (o Object) Change(options ...string) files.Change {
	return Do(append([]string{"--permanent", o.option()}, options...)...)
}

// Reload returns what puts the permanent configuration, in which the object now has these lists, into effect.
func (o Object) Reload(now Section) conf.Changes {
	return conf.Changes{Do("--reload"), conf.Note(o.option(), now)}
}

// Sync returns what adds the wanted items to a list, and with prune removes the others. It updates the section to match.
func (o Object) Sync(section Section, list List, want []string, prune bool) (changes conf.Changes) {
	has := section[list.Heading]
	var add, remove, now []string
	for _, item := range has {
		if prune && !slices.ContainsFunc(want, sameItem(item)) {
			remove = append(remove, "--remove-"+list.Item+"="+item)
		} else {
			now = append(now, item)
		}
	}
	verb := "--add-"
	if list.Item == "interface" {
		verb = "--change-" // It may be in another zone.
	}
	for _, item := range want {
		if !slices.ContainsFunc(now, sameItem(item)) {
			add, now = append(add, verb+list.Item+"="+item), append(now, item)
		}
	}
	for _, options := range [][]string{add, remove} {
		if len(options) > 0 {
			changes = append(changes, o.Change(options...))
		}
	}
	section[list.Heading] = now
	return changes
}

// sameItem sees through the quotes that firewalld adds to a rich rule, and the order that it gives its words.
// A negation stays with the word before it.
func sameItem(item string) func(string) bool {
	words := func(text string) []string {
		all := strings.Fields(strings.NewReplacer(`"`, "", "'", "", " not ", "!", " NOT ", "!", "source ", "source:", "destination ", "destination:").Replace(text))
		slices.Sort(all)
		return all
	}
	return func(other string) bool { return other == item || slices.Equal(words(item), words(other)) }
}

// Forward turns Salt's port:toport:protocol[:address] into firewalld's form.
func Forward(mapping string) (string, error) {
	parts := append(strings.SplitN(mapping, ":", 4), "")
	if len(parts) < 4 {
		return "", fmt.Errorf("the forward %q is not port:toport:protocol or port:toport:protocol:address", mapping)
	}
	return fmt.Sprintf("port=%s:proto=%s:toport=%s:toaddr=%s", parts[0], parts[2], parts[1], parts[3]), nil
}

// DescribeForward gives one of firewalld's forwards as Salt reports it.
func DescribeForward(item string) *value.Map {
	item, address, _ := strings.Cut(strings.TrimPrefix(item, "port="), ":toaddr=")
	item, to, _ := strings.Cut(item, ":toport=")
	from, protocol, _ := strings.Cut(item, ":proto=")
	return value.MapOf("srcport", from, "destport", to, "protocol", protocol, "destaddr", address)
}
