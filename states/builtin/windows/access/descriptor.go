package access

import (
	"cmp"
	"errors"
	"slices"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
)

// Descriptor holds the arguments that can say all that a security descriptor does.
type Descriptor struct {
	Owner              string      `arg:"owner"`                // The owner, by name or SID.
	Group              string      `arg:"group"`                // The primary group.
	Allow              value.Value `arg:"allow"`                // Entries, each with account, rights, and optionally applies_to and one_level.
	Deny               value.Value `arg:"deny"`                 // Entries that deny, in the same form.
	Absent             value.Value `arg:"absent"`               // Accounts that must have no entry; or entries with account, and optionally type, rights and applies_to.
	Exact              bool        `arg:"exact"`                // Remove every other allow and deny entry that is not inherited.
	Inherit            *bool       `arg:"inherit"`              // Whether allow and deny entries are inherited; left as it is if unset.
	CopyInherited      *bool       `arg:"copy_inherited"`       // When inheritance is switched off, keep the inherited entries as the object's own. True unless exact.
	OnlyWriters        value.Value `arg:"only_writers"`         // The only accounts that may write. Others keep the rest of their rights.
	Audit              value.Value `arg:"audit"`                // Audit entries, which may also have attempts: success, failure, or by default both.
	AuditExact         bool        `arg:"audit_exact"`          // As exact, for audit entries.
	AuditInherit       *bool       `arg:"audit_inherit"`        // As inherit, for audit entries.
	AuditCopyInherited *bool       `arg:"audit_copy_inherited"` // As copy_inherited, for audit entries.
	SDDL               *SDDL       `arg:"sddl"`                 // The owner, the group or whole lists in SDDL, in place of the arguments for those parts.
}

// SDDL is a descriptor given as text.
type SDDL struct{ parsed security.Descriptor }

// DecodeArg implements args.Decoder.
func (s *SDDL) DecodeArg(v value.Value, _ string) (err error) {
	switch s.parsed, err = security.ParseSDDL(value.Str(v)); {
	case err != nil:
		return err
	case s.parsed.Unmodelled() != nil:
		return errors.New("only entries of the types A, D and AU can be set")
	case s.parsed.DACL != nil && s.parsed.DACL.Null:
		return errors.New("a null DACL cannot be set: allow Everyone full control, if that is meant")
	case s.parsed.DACL != nil && slices.ContainsFunc(s.parsed.DACL.Entries, isAudit),
		s.parsed.SACL != nil && slices.ContainsFunc(s.parsed.SACL.Entries, func(e security.Entry) bool { return e.Type < security.Audit }):
		return errors.New("entries of the types A and D belong after D:, and those of the type AU after S:")
	}
	return nil
}

func isAudit(e security.Entry) bool { return e.Type == security.Audit }

// Problems checks the arguments without a host.
func (d Descriptor) Problems(k security.Kind) diag.List { return check(k, d.policy) }

// Policy looks the accounts up.
func (d Descriptor) Policy(h host.Reader, k security.Kind) (security.Policy, error) {
	return read(h, k, d.policy)
}

func (d Descriptor) policy(r *reader) security.Policy {
	p := security.Policy{
		Owner: r.account(d.Owner), Group: r.account(d.Group),
		DACL: r.rules("", d.Exact, d.Inherit, d.CopyInherited), SACL: r.rules("audit_", d.AuditExact, d.AuditInherit, d.AuditCopyInherited),
	}
	p.DACL.Present = append(r.entries(d.Deny, security.Deny), r.entries(d.Allow, security.Allow)...)
	p.SACL.Present = r.entries(d.Audit, security.Audit)
	r.absent(d.Absent, &p)
	if d.SDDL != nil {
		r.addSDDL(d.SDDL.parsed, &p)
	}
	if d.OnlyWriters != nil {
		p.Writers = []security.SID{}
		for _, item := range items(placed{Value: d.OnlyWriters}) {
			for _, name := range r.names(item, nil) {
				p.Writers = append(p.Writers, r.account(name))
			}
		}
	}
	if len(r.problems) == 0 && r.unknown == nil {
		r.checkWhole(p)
	}
	return p
}

func (r *reader) rules(prefix string, exact bool, inherit, copyInherited *bool) security.Rules {
	copies := !exact
	if copyInherited != nil {
		copies = *copyInherited
	}
	switch {
	case inherit != nil && !r.kind.Inherits():
		r.fail(nil, "a %s inherits nothing, so it takes no %sinherit", r.kind, prefix)
	case copyInherited != nil && (inherit == nil || *inherit):
		r.fail(nil, "%[1]scopy_inherited needs %[1]sinherit: False", prefix)
	case copies && exact:
		r.fail(nil, "%[1]sexact would remove the entries that %[1]scopy_inherited keeps", prefix)
	}
	rules := security.Rules{Inheritance: inheritance(inherit, copies), Replace: security.SameScope}
	if exact {
		rules.Replace = security.Everything
	}
	return rules
}

func (r *reader) entries(given value.Value, t security.Type) (entries []security.Entry) {
	keys := []string{"account", "rights", "applies_to", "one_level"}
	if t == security.Audit {
		keys = append(keys, "attempts")
	}
	for _, item := range items(placed{Value: given}) {
		before := len(r.problems)
		fields := r.fields(item, keys...)
		if len(r.problems) > before { // What is missing is likely what was misspelt.
			continue
		}
		e := security.Entry{Type: t, Flags: r.scope(fields["applies_to"])}
		switch oneLevel := fields["one_level"]; {
		case oneLevel.Value == nil || oneLevel.Value == false:
		case oneLevel.Value != true || e.Flags == 0:
			r.fail(oneLevel.origin, "one_level is True or False, and is for an entry that is inherited")
		default:
			e.Flags |= security.NoPropagate
		}
		if t == security.Audit {
			e.Flags |= r.attempts(fields["attempts"])
		}
		for _, name := range r.names(fields["account"], item.origin) {
			if len(r.problems) == before {
				entries = append(entries, r.entry(e, name, fields["rights"], item.origin))
			}
		}
	}
	return entries
}

func (r *reader) attempts(given placed) (flags security.Flags) {
	for _, item := range items(given) {
		switch value.Str(item.Value) {
		case "success":
			flags |= security.OnSuccess
		case "failure":
			flags |= security.OnFailure
		default:
			r.fail(item.origin, "attempts are success or failure, not %s", value.Repr(item.Value))
		}
	}
	return cmp.Or(flags, security.OnSuccess|security.OnFailure)
}

func (r *reader) absent(given value.Value, p *security.Policy) {
	for _, item := range items(placed{Value: given}) {
		fields := r.fields(item, "account", "type", "rights", "applies_to")
		pattern, rules := security.Pattern{}, &p.DACL
		for _, right := range r.rights(fields["rights"]) {
			pattern.Mask |= right
		}
		if scope := fields["applies_to"]; scope.Value != nil {
			pattern.Scope = new(r.scope(scope))
		}
		if t := fields["type"]; t.Value != nil {
			i := slices.Index([]string{"allow", "deny", "audit"}, value.Str(t.Value))
			if pattern.Type = new(security.Type(i)); i < 0 {
				r.fail(t.origin, "type is allow, deny or audit, not %s", value.Repr(t.Value))
			} else if *pattern.Type == security.Audit {
				rules = &p.SACL
			}
		} else if pattern.Mask != 0 {
			pattern.Type = new(security.Allow) // Taking rights away must not lift a denial of them.
		}
		for _, name := range r.names(fields["account"], item.origin) {
			var err error
			if pattern.SID, err = identity.ParseSID(name); err != nil { // The SID of a deleted account is all that is left of it.
				pattern.SID = r.account(name)
			}
			rules.Absent = append(rules.Absent, pattern)
		}
	}
}

func (r *reader) addSDDL(d security.Descriptor, p *security.Policy) {
	if d.Parts()&p.Parts() != 0 {
		r.fail(nil, "sddl sets a part of the descriptor that other arguments set too")
	}
	p.Owner, p.Group = cmp.Or(d.Owner, p.Owner), cmp.Or(d.Group, p.Group)
	named := []security.SID{d.Owner, d.Group}
	whole := func(acl *security.ACL, rules *security.Rules) {
		if acl == nil {
			return
		}
		*rules = security.Rules{Replace: security.Everything, Present: slices.DeleteFunc(slices.Clone(acl.Entries), security.Entry.IsInherited)}
		if r.kind.Inherits() {
			rules.Inheritance = inheritance(new(!acl.Protected), false)
		}
		for _, e := range rules.Present {
			named = append(named, e.SID)
		}
	}
	whole(d.DACL, &p.DACL)
	whole(d.SACL, &p.SACL)
	for _, sid := range named {
		r.account(string(sid))
	}
}

// checkWhole finds what is wrong only with the arguments taken together.
func (r *reader) checkWhole(p security.Policy) {
	wanted := p.DACL.Wanted(r.kind)
	allows := slices.ContainsFunc(wanted, func(e security.Entry) bool { return e.Type == security.Allow })
	switch {
	case p.Parts() == 0:
		r.fail(nil, "nothing is asked: give owner, group, allow, deny, absent, inherit, only_writers, audit or sddl")
	case r.kind == security.Share && p.Parts() != security.DACLPart:
		r.fail(nil, "a share has only allow and deny entries: its folder has the owner and the audit entries")
	case p.DACL.Replace == security.Everything && !allows && (p.DACL.Inheritance == security.ProtectedDrop || !r.kind.Inherits()):
		r.fail(nil, "the %s would be left with no entry that allows anything", r.kind)
	case r.host != nil: // Only the host can tell whether two names are one account.
		r.checkWriters(p, wanted)
	}
}

func (r *reader) checkWriters(p security.Policy, wanted []security.Entry) {
	writers := security.Policy{Writers: p.Writers}
	for _, text := range security.Texts(*r.host, r.kind, writers.Breaches(r.kind, security.Descriptor{DACL: &security.ACL{Entries: wanted}})) {
		r.fail(nil, "only_writers forbids an entry that is asked for: %s", text)
	}
}
