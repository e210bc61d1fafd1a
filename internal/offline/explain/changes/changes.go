// Package changes compares what two versions of a tree give each host.
package changes

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/explain"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/value"
)

// Change is one difference. Its texts are masked.
type Change struct {
	Mark       byte   // + for added, - for removed, ~ for changed, ! for what could not be compared.
	Kind, Name string // Kind is error, pillar, state, file or order.
	Detail     string // Lines of a unified diff, or a remark.
}

// Group is hosts that have just the same changes.
type Group struct {
	Hosts   []*offline.Host
	Changes []Change
}

// Report is the result of a comparison.
type Report struct {
	Base, Head string
	Hosts      int
	Failing    int // How many have errors in Head, old or new.
	StandIns   bool
	Groups     []*Group
	// Breaks is set if a host gets a new error: with stand-ins, on every platform of a top file entry.
	Breaks bool
}

// Compare compiles both sides for the hosts of either.
func Compare(ctx context.Context, base, head Side) (*Report, error) {
	hosts := hostsOf(ctx, base, head)
	report := &Report{Base: base.name, Head: head.name, Hosts: len(hosts), StandIns: !head.site.HasInventory()}
	var (
		mutex   sync.Mutex
		workers errgroup.Group
		groups  = map[string]*Group{}
		groupOf = make([]*Group, len(hosts))
	)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, host := range hosts {
		workers.Go(func() error {
			after := take(ctx, head, host)
			found, err := compare(ctx, take(ctx, base, host), after)
			key := fmt.Sprintf("%q", found)
			mutex.Lock()
			defer mutex.Unlock()
			if groups[key] == nil {
				groups[key] = &Group{Changes: found}
			}
			if groupOf[i] = groups[key]; after.Errors != nil {
				report.Failing++
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	spared := map[string]bool{}
	for i, group := range groupOf {
		if group.Hosts == nil && group.Changes != nil {
			report.Groups = append(report.Groups, group)
		}
		group.Hosts = append(group.Hosts, hosts[i])
		entry := cmp.Or(hosts[i].Target, hosts[i].ID)
		spared[entry] = spared[entry] || !slices.ContainsFunc(group.Changes, func(c Change) bool { return c.Kind == "error" && c.Mark == '+' })
	}
	for _, isSpared := range spared {
		report.Breaks = report.Breaks || !isSpared
	}
	return report, ctx.Err()
}

func hostsOf(ctx context.Context, base, head Side) (hosts []*offline.Host) {
	seen := map[string]bool{}
	for _, host := range slices.Concat(head.site.Hosts(ctx), base.site.Hosts(ctx)) {
		if key := value.Repr(value.Tuple{host.String(), host.Grains, host.Trusted, host.Pillar}); !seen[key] {
			seen[key], hosts = true, append(hosts, host)
		}
	}
	return hosts
}

type comparison struct {
	secrets *secret.Set // Of both sides: what either takes for a secret is one.
	found   []Change
	err     error
}

func compare(ctx context.Context, before, after snapshot) ([]Change, error) {
	c := comparison{secrets: after.Scope.Secrets}
	c.secrets.Include(before.Scope.Secrets)
	eachName(before.errors, after.errors, func(mark byte, _ string, from, to value.Value) {
		if mark != '~' {
			c.add(mark, "error", value.Str(cmp.Or(to, from)), "")
		}
	})
	// What fails to compile on one side alone would show as added or removed.
	if sameNames(before.pillarErrors, after.pillarErrors) {
		c.values(ctx, "pillar", before.pillar, after.pillar)
	}
	if !sameNames(before.fatalErrors, after.fatalErrors) {
		c.add('!', "states", "not compared, because of the errors", "")
		return c.found, c.err
	}
	c.values(ctx, "state", before.states, after.states)
	c.order(ctx, before.states, after.states)
	c.files(ctx, before.files, after.files)
	return c.found, c.err
}

func (c *comparison) add(mark byte, kind, name, detail string) {
	c.found = append(c.found, Change{mark, kind, c.secrets.Text(name), detail})
}

func sameNames(a, b *value.Map) bool {
	return slices.Equal(slices.Sorted(a.Names()), slices.Sorted(b.Names()))
}

// eachName visits the names of either map.
func eachName(before, after *value.Map, visit func(mark byte, name string, from, to value.Value)) {
	for name, to := range after.All() {
		if from, had := before.Get(name); had {
			visit('~', value.Str(name), from, to)
		} else {
			visit('+', value.Str(name), nil, to)
		}
	}
	for name, from := range before.All() {
		if !after.Has(name) {
			visit('-', value.Str(name), from, nil)
		}
	}
}

func (c *comparison) values(ctx context.Context, kind string, before, after *value.Map) {
	shown := func(v value.Value) string {
		if v == nil {
			return ""
		}
		return explain.YAML(c.secrets, v) + "\n"
	}
	eachName(before, after, func(mark byte, name string, from, to value.Value) {
		if mark == '~' && explain.Exact(from) == explain.Exact(to) {
			return
		}
		detail := "<a secret differs>"
		if was, is := shown(from), shown(to); was != is {
			detail = c.lines(ctx, &secret.Set{}, was, is)
		}
		c.add(mark, kind, name, detail)
	})
}

// order reports a change in the order of the states that both sides have.
func (c *comparison) order(ctx context.Context, before, after *value.Map) {
	shared := func(own, other *value.Map) string {
		var names strings.Builder
		for name := range own.Names() {
			if other.Has(name) {
				names.WriteString(name + "\n")
			}
		}
		return names.String()
	}
	if was, is := shared(before, after), shared(after, before); was != is {
		c.add('~', "order", "of the run", c.lines(ctx, &secret.Set{}, c.secrets.Text(was), c.secrets.Text(is)))
	}
}

func (c *comparison) files(ctx context.Context, before, after *value.Map) {
	eachName(before, after, func(mark byte, name string, from, to value.Value) {
		was, hadContent := from.(string)
		is, hasContent := to.(string)
		switch {
		case mark == '~' && from == to:
		case mark != '+' && !hadContent || mark != '-' && !hasContent:
			c.add('!', "file", name, "<not compared: its content cannot be had from the trees>")
		case mark == '-':
			c.add(mark, "file", name, "")
		default:
			c.add(mark, "file", name, c.lines(ctx, c.secrets, was, is))
		}
	})
}

// lines gives a unified diff without the names of its files, or the heading of a hunk that starts at the top.
func (c *comparison) lines(ctx context.Context, secrets *secret.Set, before, after string) string {
	diff, err := edit.Diff(ctx, secrets, files.Text(before), files.Text(after), true)
	if err != nil {
		c.err = err
	}
	if _, hunks, ok := strings.Cut(diff, "\n@@"); ok {
		diff = "@@" + hunks
		if heading, rest, _ := strings.Cut(diff, "\n"); strings.HasPrefix(heading, "@@ -0,") || strings.HasPrefix(heading, "@@ -1,") || strings.HasPrefix(heading, "@@ -1 ") {
			diff = rest
		}
	}
	return strings.TrimSuffix(diff, "\n")
}
