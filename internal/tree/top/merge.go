package top

import (
	"cmp"
	"slices"
)

// merge combines the documents under top_file_merging_strategy.
func (l *loader) merge(environments []string) []Rule {
	var m merged
	settings := l.scope.Config
	switch {
	case l.Pillar || settings.TopMergeStrategy == "merge_all":
		m.adding = !l.Pillar
		l.take(&m, func(_, _ string) bool { return true })
	case settings.TopMergeStrategy == "same":
		for _, environment := range environments {
			source := environment
			if !slices.ContainsFunc(l.documents, func(d document) bool { return d.environment == environment && len(d.sections) > 0 }) {
				source = settings.DefaultTop
			}
			l.take(&m, func(from, to string) bool { return from == source && to == environment })
		}
	default: // The base top file speaks for any environment; another only for its own, if base does not.
		l.take(&m, func(from, _ string) bool { return from == "base" })
		inBase := slices.Clone(m.sections)
		l.take(&m, func(from, to string) bool {
			return from == to && !slices.ContainsFunc(inBase, func(s section) bool { return s.environment == to })
		})
	}
	var rules []Rule
	for _, s := range m.sections {
		if l.Pillar {
			slices.SortStableFunc(s.rules, func(a, b Rule) int { return cmp.Compare(a.order, b.order) })
		}
		rules = append(rules, s.rules...)
	}
	return rules
}

// take adds the sections that are wanted, by the environment that they are from and the one that they are for.
func (l *loader) take(m *merged, wanted func(from, to string) bool) {
	for _, doc := range l.documents {
		for _, s := range doc.sections {
			if (l.Only == "" || s.environment == l.Only) && wanted(doc.environment, s.environment) {
				for _, rule := range s.rules {
					m.add(rule)
				}
			}
		}
	}
}

type merged struct {
	sections []section
	places   map[[2]string]int // By environment and target.
	adding   bool              // A repeated target adds its SLS names, and does not replace the earlier ones.
}

func (m *merged) add(rule Rule) {
	i := slices.IndexFunc(m.sections, func(s section) bool { return s.environment == rule.Environment })
	if i < 0 {
		i, m.sections = len(m.sections), append(m.sections, section{environment: rule.Environment})
	}
	s, key := &m.sections[i], [2]string{rule.Environment, rule.Target}
	place, repeated := m.places[key]
	if !repeated {
		if m.places == nil {
			m.places = map[[2]string]int{}
		}
		m.places[key], s.rules = len(s.rules), append(s.rules, rule)
		return
	}
	if earlier := s.rules[place]; m.adding {
		if !rule.namesKind {
			rule.Kind = earlier.Kind
		}
		rule.Items = slices.Concat(earlier.Items, slices.DeleteFunc(rule.Items, func(item Item) bool {
			return item.SLS != "" && slices.ContainsFunc(earlier.Items, func(had Item) bool { return had.SLS == item.SLS })
		}))
	}
	s.rules[place] = rule
}
