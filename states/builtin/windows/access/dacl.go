package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
)

// ObjectType is win_dacl's word for a kind of object.
type ObjectType struct{ kind security.Kind }

// DecodeArg implements args.Decoder.
func (t *ObjectType) DecodeArg(v value.Value, _ string) error {
	kind, known := map[string]security.Kind{"file": security.File, "directory": security.Folder, "registry": security.Key}[strings.ToLower(value.Str(v))]
	if t.kind = kind; !known {
		return fmt.Errorf("want File, Directory or Registry, not %s", value.Repr(v))
	}
	return nil
}

// Kind returns the kind.
func (t ObjectType) Kind() security.Kind { return t.kind }

// ACE holds the arguments that describe an entry to win_dacl.
type ACE struct {
	User        string `arg:"user,required"` // The account, by name or SID.
	Permission  string `arg:"permission"`    // Read, Write, Read&Execute, Modify or FullControl; for a key, Read or FullControl.
	AceType     string `arg:"acetype"`       // Allow or Deny.
	Propagation string `arg:"propagation"`   // Such as Folder&Subfolders&Files, Files, Key or Key&Subkeys. A File has none.
}

// word is one of win_dacl's, with the text that it is shown as, which is accepted too.
type word[T comparable] struct {
	code, text string
	bits       T
}

func aceTypes() []word[security.Type] {
	return []word[security.Type]{{"allow", "allowed", security.Allow}, {"deny", "denied", security.Deny}}
}

// permissions has Salt's own masks, so that the entries that it has written are recognised.
func permissions(k security.Kind) []word[security.Mask] {
	if k.IsKey() {
		return []word[security.Mask]{{"read", "read", 0x20019}, {"fullcontrol", "full control", k.FullControl()}}
	}
	return []word[security.Mask]{
		{"read", "read", 0x120089}, {"write", "write", 0x120116}, {"read&execute", "read and execute", 0x1200A9},
		{"modify", "modify", 0x1301BF}, {"fullcontrol", "full control", k.FullControl()},
	}
}

func propagations(k security.Kind) []word[security.Flags] {
	const folders, files, only = security.ContainerInherit, security.ObjectInherit, security.InheritOnly
	if k.IsKey() {
		return []word[security.Flags]{{"key", "this key only", 0}, {"key&subkeys", "this key and subkeys", folders}, {"subkeys", "subkeys only", folders | only}}
	}
	return []word[security.Flags]{
		{"file", "this file/folder only", 0}, {"file", "this file only", 0}, {"folder", "this folder only", 0},
		{"folder&subfolders&files", "this folder, subfolders, and files", folders | files},
		{"folder&subfolders", "this folder and subfolders", folders}, {"folder&files", "this folder and files", files},
		{"subfolders&files", "subfolders and files", folders | files | only}, {"subfolders", "subfolders only", folders | only}, {"files", "files only", files | only},
	}
}

// parseWord returns nil for an argument that is not given.
func parseWord[T comparable](r *reader, words []word[T], argument, given string, required bool) *T {
	var codes []string
	for _, w := range words {
		if plain := strings.ToLower(strings.TrimSpace(given)); plain == w.code || plain == w.text {
			return &w.bits
		}
		codes = append(codes, w.code)
	}
	if given != "" || required {
		r.fail(nil, "argument %q must be one of %s, not %q", argument, strings.Join(slices.Compact(codes), ", "), given)
	}
	return nil
}

func wordFor[T comparable](words []word[T], bits T) string {
	if i := slices.IndexFunc(words, func(w word[T]) bool { return w.bits == bits }); i >= 0 {
		return words[i].text
	}
	return fmt.Sprint(bits)
}

func (a ACE) pattern(r *reader, whole bool) security.Pattern {
	p := security.Pattern{Type: parseWord(r, aceTypes(), "acetype", a.AceType, whole), Scope: new(security.Flags), Whole: true}
	if mask := parseWord(r, permissions(r.kind), "permission", a.Permission, whole); mask != nil {
		p.Mask = *mask
	}
	if r.kind != security.File {
		p.Scope = parseWord(r, propagations(r.kind), "propagation", a.Propagation, whole)
	}
	var err error
	if p.SID, err = identity.ParseSID(a.User); err != nil || whole { // An entry of a deleted account can still be named.
		p.SID = r.account(strings.TrimSpace(a.User))
	}
	if p.SID == "" && r.unknown == nil {
		r.fail(nil, "argument \"user\" names no account")
	}
	return p
}

// Problems checks the arguments without a host. With whole, all are required.
func (a ACE) Problems(t ObjectType, whole bool) diag.List {
	r := reader{kind: t.kind}
	a.pattern(&r, whole)
	return r.problems
}

// Pattern matches the account's entries that have whatever else is given.
func (a ACE) Pattern(h host.Reader, t ObjectType) (security.Pattern, error) {
	r := reader{kind: t.kind, host: &h}
	p := a.pattern(&r, false)
	return p, cmp.Or(r.problems.Err(), r.unknown)
}

// Entry returns the one that the arguments describe.
func (a ACE) Entry(h host.Reader, t ObjectType) (security.Entry, error) {
	r := reader{kind: t.kind, host: &h}
	p := a.pattern(&r, true)
	if err := cmp.Or(r.problems.Err(), r.unknown); err != nil {
		return security.Entry{}, err
	}
	return security.Entry{Type: *p.Type, Flags: *p.Scope, Mask: p.Mask, SID: p.SID}, nil
}

// DACLText describes an entry as win_dacl does.
func DACLText(h host.Reader, k security.Kind, e security.Entry) string {
	inherited := ""
	if e.IsInherited() {
		inherited = "[Inherited]"
	}
	return fmt.Sprintf("%s %s %s on %s %s", security.Name(h, e.SID), wordFor(aceTypes(), e.Type),
		wordFor(permissions(k), k.Specific(e.Mask)), wordFor(propagations(k), e.Flags&^security.Inherited), inherited)
}
