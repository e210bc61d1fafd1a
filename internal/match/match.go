// Package match owns target expressions: which hosts a command, a top file entry or a rule means.
package match

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/text/netaddr"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

// Kind says how an expression is read.
type Kind string

// The kinds, under the names that top files and Salt's tgt_type use.
const (
	Glob        Kind = "glob"
	List        Kind = "list"
	PCRE        Kind = "pcre"
	Grain       Kind = "grain"
	GrainPCRE   Kind = "grain_pcre"
	Pillar      Kind = "pillar"
	PillarPCRE  Kind = "pillar_pcre"
	PillarExact Kind = "pillar_exact"
	Trusted     Kind = "trusted"
	IPCIDR      Kind = "ipcidr"
	Nodegroup   Kind = "nodegroup"
	Compound    Kind = "compound"
)

// Check says whether k is one of the kinds.
func (k Kind) Check() error {
	kinds := []Kind{Glob, List, PCRE, Grain, GrainPCRE, Pillar, PillarPCRE, PillarExact, Trusted, IPCIDR, Nodegroup, Compound}
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		if kind == k {
			return nil
		}
		names[i] = string(kind)
	}
	return diag.Errorf(diag.Pos{}, "unknown matcher %q", k).WithHelp(diag.DidYouMean(string(k), slices.Values(names)))
}

// Host is what a target is matched against.
type Host struct {
	ID      string
	Grains  *value.Map
	Trusted *value.Map
	// Pillar is called only if the answer depends on it. A nil one means an empty pillar.
	Pillar func() (*value.Map, error)
}

// Target is a parsed expression. It is safe for concurrent use.
type Target struct{ root node }

type node interface {
	matches(h *Host) (bool, error)
}

// Parse reads an expression. An empty kind is Glob.
func Parse(expression string, kind Kind, nodegroups *value.Map) (*Target, error) {
	return ParseDelimited(expression, kind, nodegroups, ":")
}

// ParseDelimited is Parse with another separator between the keys of a grain, pillar or trusted target.
func ParseDelimited(expression string, kind Kind, nodegroups *value.Map, delimiter string) (*Target, error) {
	return parser{nodegroups: nodegroups}.target(expression, kind, delimiter)
}

// ParseExact is Parse for a minion's own expression. Pillar is compared with no patterns, which would spell out another host's secrets.
func ParseExact(expression string, kind Kind, nodegroups *value.Map) (*Target, error) {
	return parser{nodegroups: nodegroups, exactPillar: true}.target(expression, kind, ":")
}

func (p parser) target(expression string, kind Kind, delimiter string) (*Target, error) {
	if kind == "" {
		kind = Glob
	}
	if err := kind.Check(); err != nil {
		return nil, err
	}
	if strings.TrimSpace(expression) == "" {
		return nil, errors.New("the target is empty")
	}
	root, err := p.parse(expression, kind, delimiter)
	if err != nil {
		return nil, fmt.Errorf("target %.100q: %w", expression, err)
	}
	return &Target{root}, nil
}

// Matches reports whether the target means h. It fails if h's pillar does, or a regular expression takes too long.
func (t *Target) Matches(h Host) (bool, error) { return t.root.matches(&h) }

// IDs returns the hosts that a target names outright, as a list or a glob with no wildcard does.
func (t *Target) IDs() ([]string, bool) {
	list, ok := t.root.(*idList)
	if !ok {
		return nil, false
	}
	return slices.Clone(list.ordered), true
}

// Prefix returns what the id of every host that matches starts with, as far as a lone glob tells. It may be "".
func (t *Target) Prefix() string {
	pattern, _ := t.root.(idPattern)
	return pattern.prefix
}

type idList struct {
	ordered []string
	set     map[string]bool
}

func newIDList(ids ...string) *idList {
	list := &idList{set: make(map[string]bool, len(ids))}
	for _, id := range ids {
		if id = strings.TrimSpace(id); id != "" && !list.set[id] {
			list.ordered, list.set[id] = append(list.ordered, id), true
		}
	}
	return list
}

func (l *idList) matches(h *Host) (bool, error) { return l.set[h.ID], nil }

type idPattern struct {
	test   textTest
	prefix string
}

func (p idPattern) matches(h *Host) (bool, error) { return p.test(h.ID) }

// textTest compares one text with a pattern.
type textTest func(text string) (bool, error)

func globTest(pattern string) textTest {
	return func(text string) (bool, error) { return glob.Match(pattern, text), nil }
}

// regexpTest is anchored at the start only, as Python's re.match is.
func regexpTest(pattern string, flags pyre.Flags) (textTest, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return nil, err
	}
	return func(text string) (bool, error) {
		found, err := re.Match(text)
		return found != nil, err
	}, nil
}

type subnet netip.Prefix

func parseSubnet(text string) (node, error) {
	prefix, err := netaddr.ParseNetwork(text)
	if err != nil {
		return nil, err
	}
	if prefix != prefix.Masked() {
		return nil, fmt.Errorf("%s has host bits set; the network is %s", text, prefix.Masked())
	}
	return subnet(prefix), nil
}

func (s subnet) matches(h *Host) (bool, error) {
	prefix, grain := netip.Prefix(s), "ipv6"
	if prefix.Addr().Is4() {
		grain = "ipv4"
	}
	addresses, isList := value.Sequence(h.Grains.At(grain))
	if !isList {
		addresses = []value.Value{h.Grains.At(grain)}
	}
	return slices.ContainsFunc(addresses, func(text value.Value) bool {
		address, err := netip.ParseAddr(value.Str(text))
		return err == nil && prefix.Contains(address.WithZone(""))
	}), nil
}
