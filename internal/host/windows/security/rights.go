package security

import (
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
)

// Mask is a set of rights. What its low 16 bits mean depends on the kind of object.
type Mask uint32

const (
	rightDelete    Mask = 0x00010000
	readControl    Mask = 0x00020000
	writeDAC       Mask = 0x00040000
	writeOwner     Mask = 0x00080000
	synchronize    Mask = 0x00100000
	genericAll     Mask = 0x10000000
	genericExecute Mask = 0x20000000
	genericWrite   Mask = 0x40000000
	genericRead    Mask = 0x80000000
	generic             = genericAll | genericExecute | genericWrite | genericRead

	fileAll      Mask = 0x1F01FF
	fileRead     Mask = 0x120089
	fileWrite    Mask = 0x120116
	fileExecute  Mask = 0x1200A0
	keyAll       Mask = 0xF003F
	keyRead      Mask = 0x20019
	keyWrite     Mask = 0x20006
	serviceAll   Mask = 0xF01FF
	serviceWrite Mask = 0x20002
)

// Kind is a kind of securable object.
type Kind uint8

// The kinds of object.
const (
	File Kind = iota
	Folder
	Key   // A registry key, in the 64-bit view.
	Key32 // A registry key, in the 32-bit view.
	Service
	Share
)

func (k Kind) String() string {
	return [...]string{"file", "folder", "registry key", "32-bit registry key", "service", "share"}[k]
}

// IsPath reports whether it is a file or folder.
func (k Kind) IsPath() bool { return k == File || k == Folder }

// IsKey reports whether it is a registry key, in either view.
func (k Kind) IsKey() bool { return k == Key || k == Key32 }

// IsContainer reports whether other objects inherit from it.
func (k Kind) IsContainer() bool { return k == Folder || k.IsKey() }

// Inherits reports whether it has a parent to inherit from.
func (k Kind) Inherits() bool { return k.IsPath() || k.IsKey() }

// Specific replaces generic rights with what they stand for.
func (k Kind) Specific(m Mask) Mask {
	meanings := [...]Mask{fileAll, fileExecute, fileWrite, fileRead}
	if k.IsKey() {
		meanings = [...]Mask{keyAll, keyRead, keyWrite, keyRead}
	} else if k == Service {
		meanings = [...]Mask{serviceAll, 0x20170, serviceWrite, 0x2008D}
	}
	for i, meaning := range meanings {
		if m&(genericAll<<i) != 0 {
			m |= meaning
		}
	}
	return m &^ generic
}

// FullControl returns every right.
func (k Kind) FullControl() Mask { return k.Specific(genericAll) }

// writing returns the rights that change an object, what is in it, or who may use it.
func (k Kind) writing() Mask {
	const standard = rightDelete | writeDAC | writeOwner
	switch {
	case k.IsKey():
		return standard | 0x26 // Set a value, create a subkey or a link.
	case k == Service:
		return standard | 0x2 // Change its configuration.
	}
	return standard | 0x156 // Write, append, write attributes of both kinds, delete a child.
}

type named[T any] struct {
	name string
	bits T
}

// rights lists the names that Salt has, and a few more. Sets come before single rights, larger ones
// first, and the first name of a right is the one that is shown.
func (k Kind) rights() []named[Mask] {
	standard := []named[Mask]{
		{"delete", rightDelete}, {"read_permissions", readControl}, {"change_permissions", writeDAC}, {"take_ownership", writeOwner},
		{"read_control", readControl}, {"write_dac", writeDAC}, {"write_owner", writeOwner}, {"change_owner", writeOwner},
	}
	switch {
	case k.IsKey():
		return append([]named[Mask]{
			{"full_control", keyAll}, {"read", keyRead}, {"write", keyWrite},
			{"query_value", 0x1}, {"set_value", 0x2}, {"create_subkey", 0x4}, {"enum_subkeys", 0x8}, {"notify", 0x10}, {"create_link", 0x20},
		}, standard...)
	case k == Service:
		return append([]named[Mask]{
			{"full_control", serviceAll}, {"read", 0x2018D}, {"read_write", 0x2008F}, {"write", serviceWrite},
			{"query_config", 0x1}, {"change_config", 0x2}, {"query_status", 0x4}, {"enum_dependents", 0x8}, {"start", 0x10},
			{"stop", 0x20}, {"pause_resume", 0x40}, {"interrogate", 0x80}, {"user_defined", 0x100},
		}, standard...)
	case k == Share:
		return []named[Mask]{{"full_control", fileAll}, {"change", 0x1301BF}, {"read", fileRead | fileExecute}}
	}
	return append([]named[Mask]{
		{"full_control", fileAll}, {"modify", 0x1301BF}, {"read_execute", fileRead | fileExecute}, {"read", fileRead}, {"write", 0x100116},
		{"read_data", 0x1}, {"write_data", 0x2}, {"append_data", 0x4}, {"read_ea", 0x8}, {"write_ea", 0x10}, {"execute_file", 0x20},
		{"delete_subfolders_files", 0x40}, {"read_attributes", 0x80}, {"write_attributes", 0x100}, {"synchronize", synchronize},
		{"list_folder", 0x1}, {"create_files", 0x2}, {"create_folders", 0x4}, {"traverse_folder", 0x20},
	}, standard...)
}

// scopes lists what an entry can apply to. The first is the default.
func (k Kind) scopes() []named[Flags] {
	switch {
	case k.IsKey():
		return []named[Flags]{{"this_key_subkeys", ContainerInherit}, {"this_key_only", 0}, {"subkeys_only", ContainerInherit | InheritOnly}}
	case k.IsPath():
		return []named[Flags]{
			{"this_folder_subfolders_files", inheritable}, {"this_folder_only", 0}, {"this_file_only", 0},
			{"this_folder_subfolders", ContainerInherit}, {"this_folder_files", ObjectInherit}, {"subfolders_files", inheritable | InheritOnly},
			{"subfolders_only", ContainerInherit | InheritOnly}, {"files_only", ObjectInherit | InheritOnly},
			{"subfolders_files_only", inheritable | InheritOnly},
		}
	}
	return nil
}

// lookUpName also takes a name as Windows shows it: "Read & execute" is read_execute.
func lookUpName[T any](table []named[T], name, what string, k Kind) (bits T, problem *diag.Diagnostic) {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return strings.ContainsRune(" _&,-", c) })
	plain := strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "and" }), "_")
	names := make([]string, len(table))
	for i, row := range table {
		if names[i] = row.name; row.name == plain {
			return row.bits, nil
		}
	}
	help := diag.DidYouMean(plain, slices.Values(names))
	if help == "" && len(names) > 0 {
		help = "use one of " + strings.Join(names, ", ")
	}
	return bits, diag.Errorf(diag.Pos{}, "a %s has no %s %q", k, what, name).WithHelp(help)
}

// ParseRight reads the name of a right, or of a set of them.
func (k Kind) ParseRight(name string) (Mask, *diag.Diagnostic) {
	return lookUpName(k.rights(), name, "right", k)
}

// ParseScope reads an applies_to value.
func (k Kind) ParseScope(name string) (Flags, *diag.Diagnostic) {
	return lookUpName(k.scopes(), name, "applies_to", k)
}

// DefaultScope is the object and all that is below it.
func (k Kind) DefaultScope() Flags {
	if scopes := k.scopes(); len(scopes) > 0 {
		return scopes[0].bits
	}
	return 0
}

// Usable returns the mask that does what one right, or set of them, is meant to in an entry of the given type.
// Programs ask for SYNCHRONIZE whenever they open a file: so it goes with whatever is allowed, and short of full
// control it is neither denied nor audited, which would hit reading along with writing.
// So would the READ_CONTROL that the write set of a key or service shares with its read set.
func (k Kind) Usable(t Type, m Mask) Mask {
	switch m = k.Specific(m); {
	case t != Allow && (k.IsKey() && m == keyWrite || k == Service && m == serviceWrite):
		return m &^ readControl
	case !k.IsPath() && k != Share || m&fileAll == fileAll || m == synchronize:
		return m
	case t == Allow:
		return m | synchronize
	}
	return m &^ synchronize
}

// RightNames names a mask. Bits that have no name are given as a number.
func (k Kind) RightNames(m Mask) (names []string) {
	m = k.Specific(m)
	left := m
	if m != synchronize {
		left &^= synchronize
	}
	for _, right := range k.rights() {
		if right.bits&^synchronize&^m == 0 && right.bits&left != 0 {
			names, left = append(names, right.name), left&^right.bits
		}
	}
	if left != 0 || names == nil {
		names = append(names, fmt.Sprintf("%#x", uint32(left)))
	}
	return names
}

// ScopeName names what an entry applies to. It is empty for a kind that has nothing below it.
func (k Kind) ScopeName(flags Flags) string {
	if !k.IsContainer() {
		return ""
	}
	if k.IsKey() {
		flags &^= ObjectInherit // Every child of a key is a container.
	}
	for _, scope := range k.scopes() {
		if scope.bits == flags&(inheritable|InheritOnly) {
			return scope.name
		}
	}
	return "nothing"
}
