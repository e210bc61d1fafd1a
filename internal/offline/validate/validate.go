// Package validate finds the problems of a tree: it compiles every host with package offline, adds the
// checks that a run does not make, and reports each problem once, with the hosts that it affects.
package validate

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/tree/top"
)

type validator struct {
	site *offline.Site
	*ledger
	stateFiles func() []slsFile
}

// Site checks every host, and then each file that no host gets.
// If SLS names are given, it checks those on every host, in place of the state top file.
func Site(ctx context.Context, site *offline.Site, only []string) (*Report, error) {
	v := &validator{site: site, ledger: newLedger()}
	v.stateFiles = sync.OnceValue(func() []slsFile { return slsFiles(ctx, site.States) })
	hosts := site.Hosts(ctx)
	var rules []offline.Rule
	if only == nil {
		rules = site.Rules(ctx, onePerPlatform(hosts))
	}
	matched := make([]bool, len(rules))
	checks, err := inParallel(ctx, hosts, func(h *offline.Host) *check {
		c := v.newCheck(ctx, h)
		c.alone = only != nil
		c.pillar(ctx)
		c.highstate(ctx, only)
		for i, rule := range rules {
			if rule.Matches(h, c.run.Pillar) {
				c.matched = append(c.matched, i)
			}
		}
		return c.finished()
	})
	for _, c := range checks {
		v.enter(c, !site.HasInventory())
		for _, i := range c.matched {
			matched[i] = true
		}
	}
	for i, rule := range rules {
		if !matched[i] && site.HasInventory() {
			v.record(nil, "", noted{Warning, RuleTop, diag.Warningf(rule.Origin.Pos(), "the target %q matches no host of the inventory", rule.Target)})
		} else if !matched[i] {
			v.record(nil, "", noted{Unchecked, RuleTop, diag.Warningf(rule.Origin.Pos(), "no stand-in host could be made for the target %q", rule.Target).WithHelp("give such a host in an inventory")})
		}
	}
	if err == nil && only == nil {
		err = v.unreached(ctx, hosts)
	}
	return v.report(len(hosts), !site.HasInventory()), err
}

// inParallel keeps the order of the jobs, so that the report does not depend on timing.
func inParallel[Job any](ctx context.Context, jobs []Job, do func(Job) *check) ([]*check, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	checks := make([]*check, len(jobs))
	for i := 0; i < len(jobs) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			checks[i] = do(jobs[i])
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return checks, nil
}

func onePerPlatform(hosts []*offline.Host) (chosen []*offline.Host) {
	for _, h := range hosts {
		if !slices.ContainsFunc(chosen, func(other *offline.Host) bool { return other.Platform == h.Platform }) {
			chosen = append(chosen, h)
		}
	}
	return chosen
}

func (c *check) highstate(ctx context.Context, only []string) {
	var entries []top.Entry
	for _, sls := range only {
		entries = append(entries, top.Entry{Environment: c.run.Scope.Saltenv, SLS: sls})
	}
	if only == nil {
		var problems diag.List
		entries, problems = c.run.Top(ctx)
		c.begin(topUnit)
		for _, problem := range problems {
			c.add(topUnit, RuleTop, problem)
		}
	}
	c.states(ctx, entries)
}
