package offline

import (
	"cmp"
	"context"
	"net/netip"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
)

// MadeUp is in each host name that a wildcard left open. Nothing can be expected to exist under such a name.
const MadeUp = "anyhost"

// Generic returns, for each platform, a host that no entry but '*' is likely to match.
func Generic() []*Host {
	var hosts []*Host
	for _, platform := range Platforms() {
		h := newHost(MadeUp+".example.com", platform, nil)
		h.Target, hosts = "*", append(hosts, h)
	}
	return hosts
}

// Rule is an entry of a top file.
type Rule struct {
	top.Rule
	InPillar bool
	Parsed   *match.Target
}

// Rules returns the entries of the pillar's and the states' top files, as any of hosts renders them.
func (s *Site) Rules(ctx context.Context, hosts []*Host) (rules []Rule) {
	seen := map[string]bool{}
	for _, h := range hosts {
		r := s.Start(ctx, h)
		for _, request := range []top.Request{{Trees: s.Pillar, Pillar: true, File: "top.sls"}, r.topRequest()} {
			loaded, _ := top.Load(ctx, r.Scope, request) // Each host's own run reports the problems.
			for _, rule := range loaded {
				key := value.Repr(value.Tuple{request.Pillar, rule.Environment, rule.Target, string(rule.Kind)})
				if parsed, err := match.Parse(rule.Target, rule.Kind, s.Nodegroups()); err == nil && !seen[key] {
					seen[key], rules = true, append(rules, Rule{rule, request.Pillar, parsed})
				}
			}
		}
	}
	return rules
}

// Matches reports whether the rule means a host that has the given pillar.
func (r Rule) Matches(h *Host, pillar *value.Map) bool {
	matched, _ := r.Parsed.Matches(match.Host{ID: h.ID, Grains: h.Grains, Trusted: h.Trusted, Pillar: func() (*value.Map, error) { return pillar, nil }})
	return matched
}

func (s *Site) standIns(ctx context.Context) (hosts []*Host) {
	rules := s.Rules(ctx, Generic())
	var named []*Host // By the pillar top file, which then is likely to name every host of their kind.
	var pillarGoesByData bool
	for _, rule := range rules {
		if _, byName := rule.Parsed.IDs(); rule.InPillar && byName {
			named = append(named, s.examples(rule)...)
		}
		pillarGoesByData = pillarGoesByData || rule.InPillar && slices.ContainsFunc(s.terms(rule.Target, rule.Kind, 0), term.isCustom)
	}
	seen := map[string]bool{}
	for _, rule := range rules {
		if _, byName := rule.Parsed.IDs(); !byName && slices.ContainsFunc(named, func(h *Host) bool { return rule.Matches(h, nil) }) {
			continue
		}
		for _, h := range s.examples(rule) {
			h.Vague = h.Vague || pillarGoesByData && rule.Target != "*" && !rule.InPillar
			if key := value.Repr(value.Tuple{h.Target, h.Grains, h.Trusted, h.Pillar}); !seen[key] {
				seen[key], hosts = true, append(hosts, h)
			}
		}
	}
	if len(hosts) == 0 {
		return Generic()
	}
	return hosts
}

// A term is one test of a target.
type term struct {
	kind match.Kind
	text string
}

// isCustom is true of a test of data that no built-in platform has.
func (t term) isCustom() bool {
	switch t.kind {
	case match.Glob, match.PCRE:
		return false
	case match.Grain, match.GrainPCRE:
		key, _, _ := strings.Cut(t.text, ":")
		return !platformGrains().At("Debian").(*value.Map).Has(key)
	default:
		return true
	}
}

// terms lists a target's tests, whatever joins or negates them.
func (s *Site) terms(text string, kind match.Kind, depth int) (terms []term) {
	const maxDepth = 8
	switch kind {
	case match.List:
		for id := range strings.SplitSeq(text, ",") {
			terms = append(terms, term{match.Glob, strings.TrimSpace(id)})
		}
	case match.Nodegroup:
		parts, isList := value.Sequence(s.Nodegroups().At(text))
		if !isList {
			parts = []value.Value{s.Nodegroups().At(text)}
		}
		for i := 0; i < len(parts) && depth < maxDepth; i++ {
			terms = append(terms, s.terms(value.Str(parts[i]), match.Compound, depth+1)...)
		}
	case match.Compound:
		kinds := map[string]match.Kind{
			"G": match.Grain, "P": match.GrainPCRE, "I": match.Pillar, "J": match.PillarPCRE, "T": match.Trusted,
			"L": match.List, "N": match.Nodegroup, "S": match.IPCIDR, "E": match.PCRE,
		}
		for word := range strings.FieldsSeq(text) {
			if letter, rest, _ := strings.Cut(word, "@"); kinds[letter] != "" && rest != "" {
				terms = append(terms, s.terms(rest, kinds[letter], depth)...)
			} else if !slices.Contains([]string{"and", "or", "not", "(", ")"}, word) {
				terms = append(terms, term{match.Glob, word})
			}
		}
	default:
		terms = []term{{kind, text}}
	}
	return terms
}

// examples makes hosts that a rule matches. For each term it tries to satisfy that alone, then with one
// other, then with all, and keeps the first attempt that the real matcher accepts on any platform.
func (s *Site) examples(rule Rule) (hosts []*Host) {
	const maxTerms = 64
	terms := s.terms(rule.Target, rule.Kind, 0)
	terms = terms[:min(len(terms), maxTerms)]
	for _, t := range append(terms, term{match.Glob, "*"}) {
		attempts := [][]term{{t}}
		for i := range terms {
			attempts = append(attempts, []term{terms[i], t})
		}
		for i := range terms {
			attempts = append(attempts, append(slices.Clone(terms[:i+1]), t))
		}
		if t.text == "*" && hosts != nil {
			continue
		}
		for _, attempt := range attempts {
			if found := satisfy(rule, attempt); found != nil {
				hosts = append(hosts, found...)
				break
			}
		}
	}
	return hosts
}

// satisfy changes a platform's own grains, such as os, only if no platform matches as it is.
func satisfy(rule Rule, terms []term) (hosts []*Host) {
	id, vague := MadeUp+".example.com", slices.ContainsFunc(terms, term.isCustom)
	grains, ofPlatform, trusted, pillar := &value.Map{}, &value.Map{}, &value.Map{}, &value.Map{}
	for _, t := range terms {
		switch t.kind {
		case match.Glob:
			id = globExample(t.text)
		case match.PCRE:
			id = regexpExample(t.text)
		case match.IPCIDR:
			address, _, _ := strings.Cut(t.text, "/")
			if parsed, err := netip.ParseAddr(address); err == nil {
				grains.Set(map[bool]string{true: "ipv4", false: "ipv6"}[parsed.Is4()], value.NewList(address))
			}
		case match.Trusted:
			t.set(trusted)
		case match.Grain, match.GrainPCRE:
			t.set(map[bool]*value.Map{true: grains, false: ofPlatform}[t.isCustom()])
		default:
			t.set(pillar)
		}
	}
	try := func(platform string) {
		h := newHost(cmp.Or(grains.Text("id"), id), platform, grains)
		h.Trusted.Update(trusted)
		if h.Target, h.Pillar, h.Vague = rule.Target, pillar, vague; rule.Matches(h, pillar) {
			hosts = append(hosts, h)
		}
	}
	for _, platform := range Platforms() {
		try(platform)
	}
	if hosts == nil && ofPlatform.Len() > 0 {
		grains.Update(ofPlatform)
		try(platformFor(ofPlatform))
	}
	return hosts
}

// set makes data satisfy a term such as roles:web. A key that reads as a plural gets a list.
func (t term) set(data *value.Map) {
	path := strings.Split(t.text, ":")
	if len(path) < 2 {
		return
	}
	key, pattern := path[len(path)-2], path[len(path)-1]
	for _, step := range path[:len(path)-2] {
		inner, ok := data.At(step).(*value.Map)
		if !ok {
			inner = &value.Map{}
			data.Set(step, inner)
		}
		data = inner
	}
	example := globExample(pattern)
	if t.kind == match.GrainPCRE || t.kind == match.PillarPCRE {
		example = regexpExample(pattern)
	}
	if strings.HasSuffix(key, "s") && t.isCustom() {
		earlier, _ := value.Sequence(data.At(key))
		data.Set(key, value.NewList(append(earlier, example)...))
	} else {
		data.Set(key, example)
	}
}

func globExample(pattern string) string {
	var example strings.Builder
	for rest := pattern; rest != ""; rest = rest[1:] {
		switch end := strings.IndexByte(rest, ']'); {
		case rest == "*" && !strings.Contains(pattern, "."):
			example.WriteString(MadeUp + ".example.com")
		case rest[0] == '*':
			example.WriteString(MadeUp)
		case rest[0] == '?':
			example.WriteByte('1')
		case rest[0] == '[' && end > 1:
			const usual = "1234567890abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_."
			example.WriteByte(usual[max(strings.IndexFunc(usual, func(r rune) bool { return glob.Match(rest[:end+1], string(r)) }), 0)])
			rest = rest[end:]
		default:
			example.WriteByte(rest[0])
		}
	}
	return example.String()
}

func regexpExample(pattern string) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return MadeUp
	}
	return shortest(parsed)
}

func shortest(re *syntax.Regexp) (text string) {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		for _, r := range "1aA" {
			for i := 0; i < len(re.Rune); i += 2 {
				if re.Rune[i] <= r && r <= re.Rune[i+1] {
					return string(r)
				}
			}
		}
		return string(re.Rune[:min(len(re.Rune), 1)])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "."
	case syntax.OpStar, syntax.OpPlus:
		if re.Sub[0].Op == syntax.OpAnyCharNotNL {
			return MadeUp
		}
		return shortest(re.Sub[0])
	case syntax.OpCapture, syntax.OpAlternate:
		return shortest(re.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(shortest(re.Sub[0]), re.Min)
	case syntax.OpConcat:
		for _, part := range re.Sub {
			text += shortest(part)
		}
	default:
	}
	return text
}
