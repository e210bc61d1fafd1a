package firewall

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/value"
)

// Rule is a rule's arguments to iptables, without its table and chain.
type Rule []string

func (r Rule) String() string { return shellquote.Join(r...) }

// builder moves options, one by one, from a state's arguments to a rule.
type builder struct {
	left    *value.Map
	rule    Rule
	matches []string
	err     error
}

// BuildRule makes a rule from Salt's arguments. Those that it does not know become options of the same name, after
// the jump, where iptables gives each to the match or target that has it. A value that starts with ! or "not " is negated.
func BuildRule(options *value.Map) (Rule, error) {
	b := builder{left: value.NewMap(options.Len())}
	b.left.Update(options)
	b.option("if", "-i")
	b.option("of", "-o")
	if b.left.Text("match") != "policy" { // That match has a --proto of its own.
		b.option("proto", "-p")
	}
	b.option("protocol", "-p")
	if matches, found := b.left.Delete("match"); found {
		for match := range strings.SplitSeq(text(matches), ",") {
			b.match(strings.TrimSpace(match))
		}
	}
	b.option("name_", "--name")
	if sets, found := b.left.Delete("match-set"); found {
		items, isList := value.Sequence(sets)
		if !isList {
			items = []value.Value{sets}
		}
		for _, set := range items {
			b.rule = append(b.rule, "-m", "set")
			b.add("--match-set", set)
		}
	}
	b.matchOption("state", "connstate", "--state")
	b.option("dport", "--dport")
	b.option("sport", "--sport")
	b.matchOption("multiport", "dports", "--dports")
	b.matchOption("multiport", "sports", "--sports")
	b.matchOption("comment", "comment", "--comment")
	if b.left.Text("set") != "" {
		b.option("set", "--match-set")
	}
	b.option("m", "-m")
	for _, key := range []string{"target", "jump", "j"} {
		b.option(key, "--jump")
	}
	for key, v := range b.left.All() {
		name := value.Str(key)
		b.add("--"[:min(len(name), 2)]+name, v)
	}
	return b.rule, b.err
}

func (b *builder) option(key, flag string) {
	if v, found := b.left.Delete(key); found {
		b.add(flag, v)
	}
}

func (b *builder) matchOption(match, key, flag string) {
	if b.left.Has(key) {
		b.match(match)
		b.option(key, flag)
	}
}

// match loads an extension, which may be followed by options of its own.
func (b *builder) match(name string) {
	if !slices.Contains(b.matches, name) {
		b.matches = append(b.matches, name)
		b.add("-m", name)
	}
}

func text(v value.Value) string {
	items, isList := value.Sequence(v)
	if !isList {
		return value.Str(v)
	}
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = value.Str(item)
	}
	return strings.Join(words, ",")
}

var negation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|,)(?:!\s*|not\s+)`) })

func (b *builder) add(flag string, v value.Value) {
	given := text(v)
	switch {
	case v == false:
	case v == nil || v == true || given == "":
		b.rule = append(b.rule, flag)
	case flag == "--comment" || strings.HasSuffix(flag, "log-prefix"): // Free text.
		b.rule = append(b.rule, flag, strings.Trim(given, `"`))
	default:
		if negation().MatchString(given) {
			b.rule, given = append(b.rule, "!"), negation().ReplaceAllString(given, "$1")
		}
		words, err := shellquote.Split(given) // Some options take two, as --tcp-flags does.
		if err != nil {
			b.err = fmt.Errorf("%s: %w", flag, err)
		}
		b.rule = append(append(b.rule, flag), words...)
	}
}
