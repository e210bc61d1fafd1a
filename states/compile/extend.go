package compile

import (
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// declarationSet is a run's own copy of the declarations, which extend and use change.
type declarationSet struct {
	all      []*Declaration
	byID     map[string][]*Declaration
	byName   map[string][]*Declaration
	problems diag.List
}

func newDeclarationSet(declarations []*Declaration) *declarationSet {
	set := &declarationSet{all: make([]*Declaration, len(declarations))}
	copies := make([]Declaration, len(declarations))
	for i, d := range declarations {
		copies[i] = *d
		copies[i].Args = slices.Clip(d.Args)
		set.all[i] = &copies[i]
	}
	return set
}

// find looks a declaration up by its id, or else by its name. An empty module matches any.
func (s *declarationSet) find(module, key string) []*Declaration {
	if s.byID == nil {
		s.byID, s.byName = map[string][]*Declaration{}, map[string][]*Declaration{}
		for _, d := range s.all {
			s.byID[d.ID] = append(s.byID[d.ID], d)
			if name := d.arg("name"); name != nil {
				s.byName[value.Str(name.Value)] = append(s.byName[value.Str(name.Value)], d)
			}
		}
	}
	otherModule := func(d *Declaration) bool { return module != "" && d.Module != module }
	if found := slices.DeleteFunc(slices.Clone(s.byID[key]), otherModule); len(found) > 0 {
		return found
	}
	return slices.DeleteFunc(slices.Clone(s.byName[key]), otherModule)
}

func (s *declarationSet) extend(extension *Declaration) {
	found, siblings := s.find(extension.Module, extension.ID), s.byID[extension.ID]
	pos := extension.File.at(extension.Origin)
	switch {
	case len(found) == 1:
		found[0].extendWith(extension)
	case len(siblings) > 0 && extension.Function != "":
		added := *extension
		added.File, added.Args = siblings[0].File, slices.Clip(added.Args)
		s.all, s.byID[added.ID] = append(s.all, &added), append(siblings, &added)
	case len(found) > 1:
		s.problems = append(s.problems, diag.Errorf(pos, "cannot extend %q: %d %s states have that name", extension.ID, len(found), extension.Module).
			WithHelp("name the one that you mean by its id"))
	default:
		problem := diag.Errorf(pos, "cannot extend %q: this run has no %s state with that id", extension.ID, extension.Module)
		problem.Cause = Unresolved{Reference{Module: extension.Module, Pattern: extension.ID}}
		if problem.Help = diag.DidYouMean(extension.ID, maps.Keys(s.byID)); problem.Help == "" || len(siblings) > 0 {
			problem.Help = "include the SLS that declares it"
		}
		s.problems = append(s.problems, problem)
	}
}

// extendWith adds to requisite lists and replaces other arguments.
func (d *Declaration) extendWith(extension *Declaration) {
	if extension.Function != "" {
		d.Function, d.TypeOrigin = extension.Function, extension.TypeOrigin
	}
	if !slices.ContainsFunc(extension.Args, replaces) { // Any number of files may add to one state's requisites.
		d.Args = append(d.Args, extension.Args...)
		return
	}
	kept := slices.DeleteFunc(slices.Clone(d.Args), func(e value.Entry) bool {
		key := value.Str(e.Key)
		return replaces(e) && (extension.arg(key) != nil || key == "names" && extension.arg("name") != nil)
	})
	d.Args = slices.Concat(kept, extension.Args)
}

// replaces reports whether an argument that an extension gives takes the place of the state's own.
func replaces(e value.Entry) bool {
	kind, inward, ok := states.ParseRequisite(value.Str(e.Key))
	return !ok || inward || kind == states.Use
}

// applyUses lends arguments. What a state has only borrowed it does not lend on.
func (s *declarationSet) applyUses() {
	type loan struct {
		to   *Declaration
		args []value.Entry
	}
	var loans []loan
	for _, d := range s.all {
		for _, e := range d.Args {
			if e.Key != "use" && e.Key != "use_in" {
				continue
			}
			for _, other := range s.used(d, e) {
				lender, borrower := other, d
				if e.Key == "use_in" {
					lender, borrower = d, other
				}
				loans = append(loans, loan{borrower, lender.lendTo(borrower)})
			}
		}
	}
	for _, l := range loans {
		l.to.extendWith(&Declaration{Args: l.args})
	}
}

func (s *declarationSet) used(d *Declaration, e value.Entry) (found []*Declaration) {
	references, problems := readReferences(d.File, e)
	s.problems = append(s.problems, problems...)
	for _, r := range references {
		matched := s.find(r.Module, r.Pattern)
		if r.Module == "sls" {
			matched = slices.DeleteFunc(slices.Clone(s.all), func(d *Declaration) bool { return d.File.SLS != r.Pattern })
		}
		if len(matched) == 0 {
			s.problems = append(s.problems, diag.Warningf(d.File.at(r.Origin), "%s names %s, which is not in this run", e.Key, r).
				WithHelp(diag.DidYouMean(r.Pattern, maps.Keys(s.byID))))
		}
		found = append(found, matched...)
	}
	return found
}

func (d *Declaration) lendTo(borrower *Declaration) []value.Entry {
	return slices.DeleteFunc(slices.Clone(d.Args), func(e value.Entry) bool {
		key := value.Str(e.Key)
		_, _, isRequisite := states.ParseRequisite(key)
		return isRequisite || key == "name" || key == "names" || key == "order" || borrower.arg(key) != nil
	})
}

// excluder returns what tells whether a declaration is excluded.
func excluder(exclusions []Exclusion) func(*Declaration) bool {
	ids, files := map[string]bool{}, map[string]bool{}
	var patterns []string
	for _, e := range exclusions {
		if e.ID != "" {
			ids[e.ID] = true
		}
		if glob.IsPattern(e.SLS) {
			patterns = append(patterns, e.SLS)
		} else if e.SLS != "" {
			files[e.SLS] = true
		}
	}
	return func(d *Declaration) bool {
		return ids[d.ID] || files[d.File.SLS] || slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, d.File.SLS) })
	}
}
