package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/git"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// ConfigFile says whose configuration is meant.
type ConfigFile struct {
	Repo   string `arg:"repo"`   // The repository, unless global is set.
	Global bool   `arg:"global"` // The user's own configuration.
	Account
}

// open returns where git config runs, and its option for the file.
func (f ConfigFile) open() (git.Repository, string, error) {
	if f.Global {
		return git.Repository{User: f.User}, "--global", nil
	} else if f.Repo == "" {
		return git.Repository{}, "", errors.New("Non-global config options require the 'repo' argument to be set")
	}
	r, err := f.repository(f.Repo)
	return r, "--local", err
}

// ConfigSet gives a key of git's configuration a value, or exactly the given values.
type ConfigSet struct {
	Name     string      `arg:"name,required"` // The key, such as user.email.
	Value    *args.Text  `arg:"value"`         // Its value.
	Multivar []args.Text `arg:"multivar"`      // Its values, as a list or with commas.
	ConfigFile
}

func (s ConfigSet) wanted(env states.Env) (texts []string, err error) {
	if (s.Value == nil) == (len(s.Multivar) == 0) {
		return nil, errors.New("Exactly one of 'value' and 'multivar' is needed")
	} else if s.Value != nil {
		return []string{string(*s.Value)}, nil
	} else if text, isText := env.Self.Args.At("multivar").(string); isText {
		return strings.Split(text, ","), nil
	}
	for _, text := range s.Multivar {
		texts = append(texts, string(text))
	}
	return texts, nil
}

// Plan implements states.State.
func (s ConfigSet) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	wanted, invalid := s.wanted(env)
	r, file, err := s.open()
	if err = errors.Join(invalid, err); err != nil {
		return plan, err
	}
	output, isSet, err := r.Ask(ctx, env.Host, "config", file, "--null", "--get-all", "--", s.Name)
	current := strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
	subject, shown := "'"+s.Name+"'", "'"+strings.Join(wanted, "', '")+"'"
	if s.Global {
		subject = "Global key " + subject
	}
	// Salt writes True for true, which git reads alike.
	_, isBool := env.Self.Args.At("value").(bool)
	if isSet && slices.EqualFunc(current, wanted, func(a, b string) bool { return a == b || isBool && strings.EqualFold(a, b) }) {
		return states.Plan{Comment: subject + " is already set to " + shown}, err
	}
	verb, old := "added as ", value.Value(nil)
	if isSet {
		verb, old = "set to ", value.ListOf(current)
	}
	plan.Comment, plan.Pending = subject+" was "+verb+shown, subject+" would be "+verb+shown
	plan.Add(states.Changed(s.Name, old, value.ListOf(wanted)), func(ctx context.Context, w host.Writer) error {
		action := "--replace-all"
		for _, text := range wanted {
			if err := r.Do(ctx, w, "config", file, action, "--", s.Name, text); err != nil {
				return err
			}
			action = "--add"
		}
		return nil
	})
	return plan, err
}

// ConfigUnset removes keys from git's configuration.
type ConfigUnset struct {
	Name       string    `arg:"name,required"` // A regular expression that the whole key must match.
	ValueRegex args.Text `arg:"value_regex"`   // Remove only the values that match this.
	All        bool      `arg:"all"`           // Allow more than one value of a key to be removed.
	ConfigFile
}

// Plan implements states.State.
func (s ConfigUnset) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	r, file, err := s.open()
	if err != nil {
		return plan, err
	}
	only := argv.Of().If(s.ValueRegex != "", string(s.ValueRegex))
	matches, err := r.Settings(ctx, env.Host, argv.Of(file, "--get-regexp", "--", "^"+strings.TrimSuffix(strings.TrimPrefix(s.Name, "^"), "$")+"$").With(only)...)
	if len(matches) == 0 {
		return states.Plan{Comment: "No matching keys are set"}, err
	}
	removed := map[string]*value.List{}
	for _, match := range matches {
		if values := removed[match.Key]; values != nil && !s.All {
			return plan, fmt.Errorf("Multiple values of %s are matched (set 'all' to True to force removal)", match.Key)
		} else if values == nil {
			removed[match.Key] = value.NewList()
			plan.Add(value.MapOf(match.Key, removed[match.Key]), func(ctx context.Context, w host.Writer) error {
				return r.Do(ctx, w, argv.Of("config", file, "--unset-all", "--", match.Key).With(only)...)
			})
		}
		removed[match.Key].Append(match.Value)
	}
	plan.Comment, plan.Pending = "Value(s) successfully unset", fmt.Sprintf("%d key(s) would have value(s) unset", len(removed))
	return plan, err
}
