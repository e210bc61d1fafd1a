// Package access decides what each operator may do and see, and keeps the audit log.
package access

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
	"github.com/natron-cm/natron/transport"
)

// RulesFile is the file in the master's configuration folder that lists each operator's rules.
const RulesFile = "operators.yaml"

// The names under which the master acts by itself.
const (
	Reactor   = "Reactor"
	Scheduler = "Scheduler"
)

// IsReserved reports whether a name is one that has every right, and so cannot be given to an operator.
func IsReserved(name string) bool {
	return name == transport.LocalOperator || name == Reactor || name == Scheduler
}

// rule grants functions on hosts, or runners. What no rule grants is denied.
type rule struct {
	Targets      []target `arg:"targets"`
	Functions    []string `arg:"functions"`
	Environments []string `arg:"environments" default:"base"`
	Pillar       bool     `arg:"pillar"`
	Runners      []string `arg:"runners"`
}

type target struct{ *match.Target }

// DecodeArg refuses matchers whose answer a host, or an edit of pillar, could choose.
func (t *target) DecodeArg(v value.Value, _ string) (err error) {
	expression := value.Str(v)
	for word := range strings.FieldsSeq(expression) {
		if prefix, _, found := strings.Cut(strings.TrimLeft(word, "("), "@"); found && !slices.Contains([]string{"E", "L", "T"}, prefix) {
			return errors.New("a rule's target may go by names (globs, L@, E@) and trusted facts (T@) only")
		}
	}
	t.Target, err = match.Parse(expression, match.Kind("compound"), nil)
	return err
}

// Policy holds the rules. It reads their file again whenever that has changed.
type Policy struct {
	path    string
	trusted func(minion string) *value.Map

	mutex sync.Mutex
	text  string
	rules map[string][]rule
}

// NewPolicy makes the policy of a configuration folder, and checks its rules.
func NewPolicy(configDir string, trusted func(minion string) *value.Map) (*Policy, error) {
	p := &Policy{path: filepath.Join(configDir, RulesFile), trusted: trusted}
	_, err := p.load()
	return p, err
}

// For returns an operator's rights as they are now. While the rules cannot be read, only the local operator has any.
func (p *Policy) For(operator transport.Principal) (Grant, error) {
	if operator.Role == transport.RoleOperator && IsReserved(operator.Name) {
		return Grant{}, nil
	}
	rules, err := p.load()
	grant := Grant{limited: true, name: operator.Name, trusted: p.trusted}
	if operator.Role == transport.RoleOperator {
		grant.rules = rules[operator.Name]
	}
	return grant, err
}

func (p *Policy) load() (map[string][]rule, error) {
	data, err := os.ReadFile(p.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if string(data) != p.text {
		rules, err := parseRules(data)
		if err != nil {
			return nil, err
		}
		p.text, p.rules = string(data), rules
	}
	return p.rules, nil
}

func parseRules(data []byte) (map[string][]rule, error) {
	text, err := textfile.Clean(RulesFile, data)
	if err != nil {
		return nil, err
	}
	file := &diag.File{Name: RulesFile, Text: text}
	parsed, err := saltyaml.Load(text, file)
	operators, ok := parsed.(*value.Map)
	if err == nil && !ok && parsed != nil {
		err = diag.Errorf(file.Locate(1, 1), "want a mapping of operators' names to lists of rules")
	}
	var problems diag.List
	problems.Add(file.Locate(1, 1), err)
	all := map[string][]rule{}
	for _, e := range operators.Entries() {
		items, isList := value.Sequence(e.Value)
		if !isList && e.Value != nil {
			items = []value.Value{e.Value}
		}
		for _, item := range items {
			r, err := parseRule(item)
			problems.Add(e.Origin.Pos(), err)
			all[value.Str(e.Key)] = append(all[value.Str(e.Key)], r)
		}
	}
	return all, problems.Err()
}

func parseRule(item value.Value) (r rule, err error) {
	settings, ok := item.(*value.Map)
	if !ok {
		return r, errors.New("a rule is a mapping of targets, functions, environments, pillar and runners")
	}
	if err = args.Bind(&r, nil, settings); err == nil && len(r.Functions) > 0 && len(r.Targets) == 0 {
		err = errors.New("a rule with functions needs targets; for every host, write '*'")
	}
	return r, err
}
