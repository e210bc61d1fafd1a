package ssh

import (
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/host/sshkeys"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Known holds the arguments that the ssh_known_hosts states share.
type Known struct {
	Name   string `arg:"name,required"` // The server's name or address.
	User   string `arg:"user"`          // Whose file to edit. Without one, it is the system's.
	Port   int    `arg:"port"`          // The server's port, if not 22.
	Config string `arg:"config"`        // The file: by default .ssh/known_hosts, or /etc/ssh/ssh_known_hosts.
}

func (k Known) server() sshkeys.Server { return sshkeys.Server{Name: k.Name, Port: k.Port} }

// KnownPresent makes sure that a server's key is in a known_hosts file.
// The server is asked only if the key is neither given nor known already.
type KnownPresent struct {
	Known
	sshkeys.Pin
}

// Plan implements states.State.
func (s KnownPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	file, err := sshkeys.OpenKnown(ctx, env.Host, s.User, s.Config)
	if err != nil {
		return states.Plan{}, err
	}
	changes, err := file.Set(ctx, env.Host, s.server(), s.Pin)
	if err != nil || changes.Len() == 0 {
		return states.Plan{Comment: fmt.Sprintf("%s already exists in %s", s.Name, file.Name)}, err
	}
	plan := states.Plan{
		Comment: fmt.Sprintf("%s's key(s) saved to %s", s.Name, file.Name),
		Pending: fmt.Sprintf("Key for %s is set to be added to %s", s.Name, file.Name),
	}
	return save(plan, env.Host, file, changes)
}

// KnownAbsent makes sure that a known_hosts file has no key for a server.
type KnownAbsent struct{ Known }

// Plan implements states.State.
func (s KnownAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	file, err := sshkeys.OpenKnown(ctx, env.Host, s.User, s.Config)
	if err != nil {
		return states.Plan{}, err
	}
	old, err := sshkeys.Describe(file.Find(s.server()), "")
	if err != nil || old == nil {
		return states.Plan{Comment: "Host is already absent"}, err
	}
	file.Remove(s.server(), "")
	plan := states.Plan{
		Comment: fmt.Sprintf("Removed %s from %s", s.Name, file.Name),
		Pending: fmt.Sprintf("Key for %s is set to be removed from %s", s.Name, file.Name),
	}
	return save(plan, env.Host, file, value.MapOf("old", old, "new", nil))
}
