package access

import (
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
)

// Salt holds Salt's arguments for Windows, which trees that serve several platforms pass everywhere.
type Salt struct {
	WinOwner       string      `arg:"win_owner"`       // On Windows, the owner.
	WinPerms       value.Value `arg:"win_perms"`       // On Windows, what accounts are allowed: {account: {perms: rights, applies_to: scope}}.
	WinDenyPerms   value.Value `arg:"win_deny_perms"`  // On Windows, what accounts are denied, in the same form.
	WinInheritance *bool       `arg:"win_inheritance"` // On Windows, whether entries are inherited from the parent; left as it is if unset.
	WinPermsReset  bool        `arg:"win_perms_reset"` // On Windows, remove all other entries that are not inherited.
}

// Problems checks the arguments without a host, for a state's Check.
func (s Salt) Problems(k security.Kind) diag.List { return check(k, s.policy) }

// Policy looks the accounts up. With no argument given, it has no Parts.
func (s Salt) Policy(h host.Reader, k security.Kind) (security.Policy, error) {
	return read(h, k, s.policy)
}

func (s Salt) policy(r *reader) security.Policy {
	rules := security.Rules{Inheritance: inheritance(s.WinInheritance, !s.WinPermsReset), Replace: security.SameAccount}
	if s.WinPermsReset {
		rules.Replace = security.Everything
	}
	rules.Present = append(r.perms(s.WinDenyPerms, security.Deny), r.perms(s.WinPerms, security.Allow)...)
	return security.Policy{Owner: r.account(s.WinOwner), DACL: rules}
}

func (r *reader) perms(given value.Value, t security.Type) (entries []security.Entry) {
	if !value.Truthy(given) || given == "None" {
		return nil
	}
	for _, item := range items(placed{Value: given}) {
		byAccount, isMap := item.Value.(*value.Map)
		if !isMap {
			r.fail(item.origin, "want permissions as {account: {perms: rights}}, not %s", value.Repr(item.Value))
		}
		for _, e := range byAccount.Entries() {
			fields := r.fields(placed{value.Forced(e.Value), e.Origin}, "perms", "applies_to")
			for _, name := range r.names(placed{value.Str(e.Key), e.Origin}, e.Origin) {
				entries = append(entries, r.entry(security.Entry{Type: t, Flags: r.scope(fields["applies_to"])}, name, fields["perms"], e.Origin))
			}
		}
	}
	return entries
}
