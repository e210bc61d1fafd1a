// Package ssh owns the ssh_auth.* and ssh_known_hosts.* state types.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/sshkeys"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[AuthPresent]("ssh_auth.present"),
		states.Define[AuthAbsent]("ssh_auth.absent"),
		states.Define[AuthManage]("ssh_auth.manage"),
		states.Define[KnownPresent]("ssh_known_hosts.present"),
		states.Define[KnownAbsent]("ssh_known_hosts.absent"),
	}
}

// Auth holds the arguments that the ssh_auth states share.
type Auth struct {
	Name    string   `arg:"name,required"`                         // The key in base64, or a whole authorized_keys line.
	User    string   `arg:"user,required"`                         // Whose keys these are.
	Enc     string   `arg:"enc" default:"ssh-rsa"`                 // The key's type, if the key does not record its own.
	Comment string   `arg:"comment"`                               // The comment after the key, unless the name has one.
	Source  string   `arg:"source"`                                // A file of keys, used in place of the name.
	Options []string `arg:"options"`                               // sshd's options for the key, such as no-pty. They replace a source's own.
	Config  string   `arg:"config" default:".ssh/authorized_keys"` // The file, absolute or from the home folder. It may hold %u, %U and %h.
	_       struct{} `inert:"fingerprint_hash_type"`
}

// grants reads the keys of the source, or else the given lines.
func (a Auth) grants(ctx context.Context, env states.Env, lines ...string) (grants []sshkeys.Grant, err error) {
	defaults := sshkeys.Grant{Options: a.Options, Key: sshkeys.Key{Type: a.Enc}, Comment: a.Comment}
	if a.Source != "" {
		if lines, err = a.sourceLines(ctx, env); err != nil {
			return nil, err
		}
		defaults.Comment = ""
	}
	left := make(map[string]int, len(lines))
	for _, line := range lines {
		g, err := sshkeys.ParseGrant(line, defaults)
		if err != nil {
			return nil, err
		}
		grants = append(grants, g)
		left[g.Data]++
	}
	// Of two lines for one key the last counts, or every run would swap them.
	return slices.DeleteFunc(grants, func(g sshkeys.Grant) bool {
		left[g.Data]--
		return left[g.Data] > 0
	}), nil
}

func (a Auth) sourceLines(ctx context.Context, env states.Env) (lines []string, err error) {
	content, err := source.Fetch(ctx, env.Scope, source.Spec{Source: a.Source, SkipVerify: true})
	if err != nil {
		return nil, err
	}
	data, err := content.Read(ctx)
	if err != nil {
		return nil, err
	}
	grants, err := sshkeys.ParseGrants(a.Source, data)
	for _, g := range grants {
		if len(a.Options) > 0 {
			g.Options = nil
		}
		lines = append(lines, g.String())
	}
	return lines, err
}

// label is a key's name in the changes. Salt reports a whole source under the state's name.
func (a Auth) label(g sshkeys.Grant) string {
	if a.Source != "" {
		return a.Name
	}
	return g.Data
}

// set puts the grants in the file, and describes that.
func (a Auth) set(file *sshkeys.Authorized, grants []sshkeys.Grant) (states.Plan, *value.Map) {
	changes := value.NewMap(len(grants))
	var done, pending []string
	for _, g := range grants {
		key, word, verb := a.label(g), "New", "added"
		switch file.Set(g) {
		case sshkeys.Unchanged:
			done = append(done, fmt.Sprintf("The authorized host key %s is already present for user %s", key, a.User))
			continue
		case sshkeys.Updated:
			word, verb = "Updated", "updated"
		case sshkeys.Added:
		}
		changes.Set(key, word)
		done = append(done, fmt.Sprintf("The authorized host key %s for user %s was %s", key, a.User, verb))
		pending = append(pending, fmt.Sprintf("Key %s for user %s is set to be %s", key, a.User, verb))
	}
	return states.Plan{Comment: strings.Join(slices.Compact(done), "\n"), Pending: strings.Join(slices.Compact(pending), "\n")}, changes
}

// save adds the step that writes an edited file, if there are changes.
func save(plan states.Plan, h host.Reader, file sshkeys.Savable, changes *value.Map) (states.Plan, error) {
	if changes.Len() == 0 {
		return plan, nil
	}
	change, err := file.Save(h)
	plan.Add(changes, change.Apply).Foresee = change.Foresee
	return plan, err
}

// AuthPresent makes sure that a key can log in as a user. A new file, and its folder, are private to the user.
type AuthPresent struct{ Auth }

// Plan implements states.State.
func (s AuthPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	grants, err := s.grants(ctx, env, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	file, err := sshkeys.OpenAuthorized(ctx, env.Host, s.User, s.Config)
	if err != nil {
		return states.Plan{}, err
	}
	plan, changes := s.set(file, grants)
	return save(plan, env.Host, file, changes)
}

// AuthAbsent makes sure that a key cannot log in as a user, whatever its options and comment.
type AuthAbsent struct{ Auth }

// Plan implements states.State.
func (s AuthAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	plan, changes := states.Plan{Comment: "Key not present"}, value.NewMap(0)
	grants, err := s.grants(ctx, env, s.Name)
	if err != nil {
		return plan, err
	}
	file, err := sshkeys.OpenAuthorized(ctx, env.Host, s.User, s.Config)
	if host.IsAbsent(err) { // No such user.
		return plan, nil
	} else if err != nil {
		return plan, err
	}
	for _, g := range grants {
		if file.Remove(g.Data) {
			changes.Set(s.label(g), "Removed")
			plan.Comment, plan.Pending = "Key removed", fmt.Sprintf("Key %s for user %s is set for removal", s.label(g), s.User)
		}
	}
	return save(plan, env.Host, file, changes)
}

// AuthManage makes sure that the given keys, and no others, can log in as a user.
type AuthManage struct {
	Auth
	Keys []string `arg:"ssh_keys"` // The keys, each as the name of ssh_auth.present. Required without a source.
}

// Plan implements states.State.
func (s AuthManage) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	if s.Keys == nil && s.Source == "" {
		return states.Plan{}, errors.New(`"ssh_keys" or "source" is required; to remove every key, give "ssh_keys: []"`)
	}
	grants, err := s.grants(ctx, env, s.Keys...)
	if err != nil {
		return states.Plan{}, err
	}
	file, err := sshkeys.OpenAuthorized(ctx, env.Host, s.User, s.Config)
	if err != nil {
		return states.Plan{}, err
	}
	plan, changes := s.set(file, grants)
	wanted, pending := make(map[string]bool, len(grants)), []string{plan.Pending}
	for _, g := range grants {
		wanted[g.Data] = true
	}
	for _, data := range file.RemoveWhere(func(data string) bool { return !wanted[data] }) {
		changes.Set(data, "Key removed")
		pending = append(pending, data+" Key set for removal")
	}
	plan.Pending = strings.TrimSpace(strings.Join(pending, "\n"))
	return save(plan, env.Host, file, changes)
}
