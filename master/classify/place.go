package classify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/approval"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// recentFor is how long a classifier's answer admits requests for contents. A job's pillar and
	// list of files always get a new answer, but it cannot run for each piece of each file.
	recentFor = time.Minute
	maxName   = 255
)

// Asked is the environments that one job or request names, by who names them.
type Asked struct{ Minion, Operator wire.Wishes }

// Placed is a host as one job or request sees it.
type Placed struct {
	*Host
	wire.Placement
	Environments []string // Those whose files it may read.

	chosen     wire.Wishes // What its pillar is compiled for.
	parameters *value.Map
	unapproved approval.Changes // Those that would change the classifier's answer.
}

// Inputs gives the environments that the host's pillar is compiled for, and the classifier's parameters.
func (p *Placed) Inputs() (wire.Wishes, *value.Map) { return p.chosen, p.parameters }

// recent is the environment that the master last named for a host that wanted a certain one.
type recent struct {
	host          *Host
	wanted, named string
	until         time.Time
}

// Place decides a host's environment, with a new answer from the classifier.
func (c *Classifier) Place(ctx context.Context, h *Host, asked Asked) (*Placed, error) {
	wishes, err := h.wishes(asked)
	if err != nil {
		return nil, err
	}
	p := &Placed{Host: h}
	named := c.pinned(h)
	if c.program != nil {
		h.memory.turn.Lock()
		a, err := c.consult(ctx, p, wishes.Saltenv)
		h.memory.turn.Unlock()
		if err != nil {
			return nil, err
		}
		named, p.Classes, p.parameters = a.environment, a.classes, a.parameters
	}
	return p, c.bind(ctx, p, named, wishes, asked.Operator)
}

// Readable is Place for a request that needs only Environments.
func (c *Classifier) Readable(ctx context.Context, h *Host, asked Asked) ([]string, error) {
	wishes, err := h.wishes(asked)
	if err != nil {
		return nil, err
	}
	p := &Placed{Host: h}
	named := c.pinned(h)
	if c.program != nil && named == "" {
		if named, err = c.recall(ctx, p, wishes.Saltenv); err != nil {
			return nil, err
		}
	}
	err = c.bind(ctx, p, named, wishes, asked.Operator)
	return p.Environments, err
}

func (c *Classifier) recall(ctx context.Context, p *Placed, wanted string) (string, error) {
	p.memory.turn.Lock()
	defer p.memory.turn.Unlock()
	if r := p.memory.recent.Load(); r != nil && r.host == p.Host && r.wanted == wanted && time.Now().Before(r.until) {
		return r.named, nil
	}
	a, err := c.consult(ctx, p, wanted)
	return a.environment, err
}

// wishes puts what a request asks for before the minion's settings.
func (h *Host) wishes(asked Asked) (wire.Wishes, error) {
	wishes := wire.Wishes{
		Saltenv:   cmp.Or(asked.Minion.Saltenv, asked.Operator.Saltenv, h.report.Wishes.Saltenv),
		Pillarenv: cmp.Or(asked.Minion.Pillarenv, asked.Operator.Pillarenv, h.report.Wishes.Pillarenv),
	}
	for _, name := range []string{wishes.Saltenv, wishes.Pillarenv} {
		if len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
			return wishes, fmt.Errorf("%.40q cannot be the name of an environment", name)
		}
	}
	return wishes, nil
}

func (c *Classifier) pinned(h *Host) string {
	extensions, _ := h.Trusted.At("extensions").(*value.Map)
	return extensions.Text(c.cfg.EnvironmentFact)
}

// consult asks the classifier with the approved grains, and again with those that have changed,
// to see whether they matter. The caller holds the host's turn.
func (c *Classifier) consult(ctx context.Context, p *Placed, wanted string) (answer, error) {
	ask := func(grains *value.Map) (answer, error) {
		a, err := c.program.ask(ctx, p.Host, grains, wanted)
		if err != nil {
			c.log.Error("a minion cannot be classified", "minion", p.ID, "error", err)
		}
		a.environment = cmp.Or(c.pinned(p.Host), a.environment)
		return a, err
	}
	p.memory.recent.Store(nil)
	g := p.Grains
	a, err := ask(g.Approved)
	if err != nil {
		return answer{}, err
	}
	if len(g.platform) > 0 {
		if upgraded, err := ask(g.Upgraded); err != nil {
			return answer{}, err
		} else if upgraded.environment != a.environment {
			p.unapproved = g.platform
		} else {
			a = upgraded
		}
	}
	if len(g.others) > 0 && p.unapproved == nil {
		if claimed, err := ask(g.Claimed); err != nil || claimed.environment != a.environment || !same(claimed.parameters, a.parameters) {
			p.unapproved = g.others
		} else {
			a = claimed
		}
	}
	p.memory.recent.Store(&recent{p.Host, wanted, a.environment, time.Now().Add(recentFor)})
	return a, nil
}

// same compares data as it would be sent.
func same(a, b *value.Map) bool {
	first, err := value.Encode(a.Clone())
	second, otherErr := value.Encode(b.Clone())
	return err == nil && otherErr == nil && bytes.Equal(first, second)
}

// bind settles the environments, given the one that the master names, if any.
func (c *Classifier) bind(ctx context.Context, p *Placed, named string, wishes, ordered wire.Wishes) error {
	files := c.roots.Files(ctx)
	known, stale := tree.Local(files.Roots).Names(), slices.Concat(files.Stale, c.roots.Pillar(ctx).Stale)
	defer func() { p.Notice = strings.TrimPrefix(strings.Join(append([]string{p.Notice}, stale...), "; "), "; ") }()
	if named == "" {
		p.Environments, p.chosen = known, wishes
		return nil
	}
	granted := ordered
	if free, err := c.mayChoose(p.Host); err != nil {
		return err
	} else if free {
		granted = wishes
	}
	environment := cmp.Or(granted.Saltenv, named)
	if !slices.Contains(known, environment) {
		err := tree.UnknownEnvironment(environment, known)
		if granted.Saltenv != "" {
			return err
		} else if c.pinned(p.Host) != "" {
			return fmt.Errorf("the trusted fact %s (see the environment_fact setting) pins %s: %s", c.cfg.EnvironmentFact, p.ID, err.Error())
		}
		return fmt.Errorf("the classifier has placed %s: %s", p.ID, err.Error())
	}
	p.Environment, p.Environments = environment, []string{environment}
	p.chosen = wire.Wishes{Saltenv: environment, Pillarenv: cmp.Or(granted.Pillarenv, environment)}
	if wishes.Saltenv != "" && wishes.Saltenv != environment {
		p.Notice = fmt.Sprintf("saltenv %q was overridden: the master puts this host in the environment %q", wishes.Saltenv, environment)
	} else if ordered.Saltenv == "" && wishes.Pillarenv != "" && wishes.Pillarenv != p.chosen.Pillarenv {
		p.Notice = fmt.Sprintf("pillarenv %q was overridden: the master puts this host in the environment %q", wishes.Pillarenv, environment)
	}
	return nil
}

func (c *Classifier) mayChoose(h *Host) (bool, error) {
	if c.choosers == nil {
		return false, nil
	}
	return c.choosers.Matches(match.Host{ID: h.ID, Grains: h.Grains.Approved, Trusted: h.Trusted, Pillar: func() (*value.Map, error) {
		return nil, errors.New("environment_override cannot match pillar, which depends on the environment")
	}})
}
