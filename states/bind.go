package states

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Bound is a state whose arguments have been decoded.
type Bound struct {
	State State
	Common
	// Shell holds the arguments that say how onlyif and unless run, such as cwd.
	Shell    *value.Map
	Problems diag.List // State is nil if any is an error.
}

// Lookup finds a state type that hosts of the given kernel have.
func (t Table) Lookup(name, kernel string) (Type, error) {
	found, ok := t[name]
	switch {
	case !ok:
		return found, diag.Errorf(diag.Pos{}, "there is no state type %q", name).WithHelp(diag.DidYouMean(name, maps.Keys(t)))
	case len(found.Kernels) > 0 && !slices.Contains(found.Kernels, kernel):
		return found, diag.Errorf(diag.Pos{}, "state type %q is for %s, not %s", name, strings.Join(found.Kernels, " and "), kernel)
	}
	found.kernel = kernel
	return found, nil
}

// Bind decodes a state's arguments, which hold no requisites. A problem that belongs to
// no one argument has no position.
func (t Type) Bind(name value.Entry, arguments []value.Entry) Bound {
	if t.Signature != nil {
		return t.bindPlugged(name, arguments)
	}
	own, common := args.Describe(t.Struct), args.Describe(reflect.TypeFor[Common]())
	forType := append(make([]value.Entry, 0, len(arguments)+1), name)
	var forEngine []value.Entry
	for _, e := range arguments {
		key := value.Str(e.Key)
		isOwn := own.Knows(key)
		isCommon := common.Knows(key) && (!isOwn || !takenOver(key))
		if isCommon {
			forEngine = append(forEngine, e)
		}
		if isOwn || !isCommon {
			forType = append(forType, e)
		}
	}
	var bound Bound
	if len(forEngine) > 0 {
		_, bound.Problems = args.BindKnown(&bound.Common, nil, forEngine)
	}
	target := reflect.New(t.Struct).Interface()
	unknown, problems := args.BindKnown(target, nil, forType)
	if len(bound.Onlyif)+len(bound.Unless) > 0 {
		bound.Shell = t.shellArguments(own, arguments, bound.CmdOptsExclude)
	}
	for _, e := range unknown {
		if e.Key == "name" || bound.Shell.Has(e.Key) {
			continue
		}
		if problem := t.judgeUnknown(e, own, common, arguments); problem != nil {
			bound.Problems = append(bound.Problems, problem)
		}
	}
	if checker, ok := target.(Checker); ok && len(problems) == 0 {
		problems = checker.Check(t.kernel)
	}
	if bound.Problems = append(bound.Problems, problems...); bound.Problems.Err() == nil {
		bound.State = target.(State)
	}
	return bound
}

// takenOver reports whether a type that has an argument of this name means something else by it.
func takenOver(key string) bool {
	return key == "check_cmd" || key == "provider" || key == "runas" || key == "test"
}

// ShellArguments lists the arguments that say how any state's onlyif and unless run.
func ShellArguments() []string {
	return []string{"shell", "root", "timeout", "cwd", "runas", "env", "prepend_path", "success_retcodes"}
}

func (t Type) shellArguments(own *args.Descriptor, arguments []value.Entry, excluded []string) *value.Map {
	shell := &value.Map{}
	for _, e := range arguments {
		key := value.Str(e.Key)
		// Salt would run a condition in the login shell that user.present is setting.
		isOwn := (key == "shell" || key == "root" || key == "timeout") && own.Knows(key) && !strings.HasPrefix(t.Name, "cmd.")
		if slices.Contains(ShellArguments(), key) && !isOwn && !slices.Contains(excluded, key) {
			shell.Put(e)
		}
	}
	return shell
}

// judgeUnknown decides about an argument that the type does not have. Real trees carry
// many, so it is an error only where it is plainly a slip that would write the wrong thing.
func (t Type) judgeUnknown(e value.Entry, own, common *args.Descriptor, arguments []value.Entry) *diag.Diagnostic {
	given := func(name string) bool {
		return slices.ContainsFunc(arguments, func(e value.Entry) bool { return e.Key == name && e.Value != nil })
	}
	key := value.Str(e.Key)
	isUsed := own.Extra != nil && (!own.Knows("template") || given("template"))
	meant, _ := diag.Nearest(key, own.Names())
	if decidesContent(meant) && !given(meant) {
		// Short words, plurals, and content beside a source, are likely names for a template's variables.
		if !isUsed || len(key) > 3 && key != meant+"s" && (!strings.HasPrefix(meant, "content") || !given("source")) {
			return diag.Errorf(e.Origin.Pos(), "%s has no argument %q", t.Name, key).WithHelp("did you mean \"" + meant + "\"?")
		}
	}
	if isUsed {
		return nil
	}
	known := slices.Concat(slices.Collect(own.Names()), slices.Collect(common.Names()), RequisiteNames())
	return diag.Warningf(e.Origin.Pos(), "%s has no argument %q, so it is ignored", t.Name, key).
		WithHelp(diag.DidYouMean(key, slices.Values(known)))
}

func decidesContent(argument string) bool {
	switch argument {
	case "content", "contents", "contents_pillar", "contents_grains", "source", "source_hash", "template",
		"context", "defaults", "text", "repl", "dataset", "dataset_pillar", "key_values", "sections", "replace",
		"mode", "dir_mode", "file_mode", "user", "group", "runas", "perms", "password", "show_changes":
		return true
	}
	return false
}
