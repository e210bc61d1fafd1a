package keycmd

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/trust"
)

// The CA is listed as Salt lists the master's key, where scripts look for master_finger.
const (
	local   = keys.State("local")
	caAlias = "master.pub"
)

// section is how Salt shows the keys of one state.
type section struct {
	state        keys.State
	key, heading string
	color        output.Color
}

func sections() []section {
	return []section{
		{local, "local", "Local Keys:", output.Magenta},
		{keys.Accepted, "minions", "Accepted Keys:", output.Green},
		{keys.Denied, "minions_denied", "Denied Keys:", output.Magenta},
		{keys.Pending, "minions_pre", "Unaccepted Keys:", output.Red},
		{keys.Rejected, "minions_rejected", "Rejected Keys:", output.Blue},
	}
}

func minionStates() []keys.State {
	return []keys.State{keys.Accepted, keys.Pending, keys.Rejected, keys.Denied}
}

// parseStates goes by the first letters, as Salt does.
func parseStates(word string) ([]keys.State, error) {
	if word == "all" || word == "*" {
		return minionStates(), nil
	}
	for prefix, state := range map[string]keys.State{
		"acc": keys.Accepted, "pre": keys.Pending, "pen": keys.Pending, "un": keys.Pending, "rej": keys.Rejected, "den": keys.Denied,
	} {
		if strings.HasPrefix(word, prefix) {
			return []keys.State{state}, nil
		}
	}
	return nil, cli.Usagef("%q is not a state: use accepted, pending, rejected, denied or all", word)
}

func inStates(listed []trust.KeyInfo, states ...keys.State) []trust.KeyInfo {
	return slices.DeleteFunc(slices.Clone(listed), func(key trust.KeyInfo) bool { return !slices.Contains(states, key.State) })
}

func (s *session) list() error {
	states, err := parseStates(s.match())
	if err != nil {
		return err
	}
	l, err := s.listing("key.show", "brief", true)
	if err != nil {
		return err
	}
	return s.printKeys(inStates(l.Keys, states...), nil, states...)
}

func (s *session) finger() error { return s.printEach(fingerprint) }

func fingerprint(key trust.KeyInfo) value.Value { return key.Fingerprint }

func (s *session) print() error {
	return s.printEach(func(key trust.KeyInfo) value.Value {
		return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: key.PublicKey}))
	})
}

func (s *session) show() error {
	s.out.Format = cmp.Or(s.out.Format, "nested")
	return s.printEach(func(key trust.KeyInfo) value.Value {
		details := value.MapOf("fingerprint", key.Fingerprint)
		if key.By != "" {
			details.Set("by", key.By)
		}
		if !key.Submitted.IsZero() {
			details.Set("submitted", key.Submitted.Format(time.RFC3339))
		}
		if !key.Expires.IsZero() {
			details.Set("expires", key.Expires.Format(time.RFC3339))
		}
		if key.State != local {
			details.Set("requested", factMap(key.Requested))
		}
		if key.State == keys.Accepted {
			details.Set("trusted", factMap(key.Trusted))
		}
		if grains, err := value.ParseJSON(string(key.Grains)); err == nil {
			details.Set("grains", grains)
		}
		return details
	})
}

func factMap(facts map[string]string) *value.Map {
	sorted := value.NewMap(len(facts))
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		sorted.Set(name, facts[name])
	}
	return sorted
}

// printEach prints one detail of each key that the operands match, the CA's too.
func (s *session) printEach(detail func(trust.KeyInfo) value.Value) error {
	l, err := s.listing("key.show", "match", s.match(), "grains", s.Bool("grains"))
	if err != nil {
		return err
	}
	if trust.Matches(s.match(), caAlias) {
		l.CA.ID, l.CA.State = caAlias, local
		l.Keys = append(l.Keys, l.CA)
	}
	if len(l.Keys) == 0 && !s.byFlag {
		return cli.Failf(cli.ExitNoMatch, "no key matches %s", s.match())
	}
	return s.printKeys(l.Keys, detail)
}

// printKeys prints keys by state: their names, or a detail for each name. The states in always
// appear even if they have no keys.
func (s *session) printKeys(listed []trust.KeyInfo, detail func(trust.KeyInfo) value.Value, always ...keys.State) error {
	document := value.MapOf()
	for _, section := range sections() {
		group := inStates(listed, section.state)
		if len(group) == 0 && !slices.Contains(always, section.state) {
			continue
		}
		if s.out.Format != "" {
			document.Set(section.key, sectionValue(group, detail))
		} else if err := s.printSection(section, group, detail); err != nil {
			return err
		}
	}
	if s.out.Format == "" {
		return nil
	}
	return s.out.Print(document)
}

func sectionValue(group []trust.KeyInfo, detail func(trust.KeyInfo) value.Value) value.Value {
	names, details := value.NewList(), value.MapOf()
	for _, key := range group {
		if detail == nil {
			names.Items = append(names.Items, key.ID)
		} else {
			details.Set(key.ID, detail(key))
		}
	}
	if detail == nil {
		return names
	}
	return details
}

func (s *session) printSection(section section, group []trust.KeyInfo, detail func(trust.KeyInfo) value.Value) error {
	lines := []string{section.heading}
	for _, key := range group {
		if detail == nil {
			lines = append(lines, key.ID)
		} else {
			lines = append(lines, strings.Split(key.ID+":  "+value.Str(detail(key)), "\n")...)
		}
		if key.State != keys.Accepted {
			lines = append(lines, requests(key)...)
		}
	}
	for _, line := range lines {
		if err := s.out.Text(section.color, line); err != nil {
			return err
		}
	}
	return nil
}

// requests quotes each fact, so that a stranger's text cannot pass for more lines of the list.
func requests(key trust.KeyInfo) (lines []string) {
	for name, text := range factMap(key.Requested).All() {
		lines = append(lines, fmt.Sprintf("    requests %s: %q", name, text))
	}
	return lines
}
