// Package registry owns the Windows registry: its keys, its typed values and its two views.
package registry

import (
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// Hive is a root key, by its long name.
type Hive string

// The hives.
const (
	ClassesRoot   Hive = "HKEY_CLASSES_ROOT"
	CurrentUser   Hive = "HKEY_CURRENT_USER"
	LocalMachine  Hive = "HKEY_LOCAL_MACHINE"
	Users         Hive = "HKEY_USERS"
	CurrentConfig Hive = "HKEY_CURRENT_CONFIG"
)

// Key names a key in one view.
type Key struct {
	Hive   Hive
	Path   string
	View32 bool // The view of 32-bit programs.
}

// ParseKey reads a name such as HKLM\SOFTWARE\Acme. A forward slash is part of a key's name.
func ParseKey(name string, view32 bool) (Key, error) {
	root, path, _ := strings.Cut(name, `\`)
	key := Key{View32: view32, Path: strings.Join(strings.FieldsFunc(path, func(r rune) bool { return r == '\\' }), `\`)}
	for short, hive := range map[string]Hive{"HKCR": ClassesRoot, "HKCU": CurrentUser, "HKLM": LocalMachine, "HKU": Users, "HKCC": CurrentConfig} {
		if root := strings.TrimSuffix(win32.Fold(root), ":"); root == short || root == string(hive) {
			key.Hive = hive
			return key, nil
		}
	}
	return key, fmt.Errorf("Invalid Hive: %s; a key starts with HKLM, HKCU, HKU, HKCR or HKCC, and a backslash", root)
}

func (k Key) String() string { return strings.TrimSuffix(string(k.Hive)+`\`+k.Path, `\`) }

// Object names the key as something that has a security descriptor.
func (k Key) Object() security.Object {
	if k.View32 {
		return security.Object{Kind: security.Key32, Name: k.String()}
	}
	return security.Object{Kind: security.Key, Name: k.String()}
}

// Child names a subkey.
func (k Key) Child(name string) Key {
	k.Path = strings.TrimPrefix(k.Path+`\`+name, `\`)
	return k
}

// Lineage lists the key and its ancestors below the hive, each in the form in which keys compare.
func (k Key) Lineage() (keys []Key) {
	for k = k.Folded(); k.Path != ""; k.Path = k.Path[:max(strings.LastIndexByte(k.Path, '\\'), 0)] {
		keys = append(keys, k)
	}
	return keys
}

// Folded gives the form in which keys compare.
func (k Key) Folded() Key {
	k.Path = win32.Fold(k.Path)
	return k
}

// IsWithin reports whether the key is another, or lies below it.
func (k Key) IsWithin(other Key) bool {
	return k.Hive == other.Hive && k.View32 == other.View32 && strings.HasPrefix(win32.Fold(k.Path)+`\`, win32.Fold(other.Path)+`\`)
}

// CheckRemovable refuses a hive, and the keys such as HKLM\SOFTWARE that Salt also refuses to remove.
func (k Key) CheckRemovable() error {
	if depth := len(k.Lineage()); depth == 0 || depth == 1 && k.Hive != CurrentUser {
		return fmt.Errorf("%s is too close to the root to be removed", k)
	}
	return nil
}

// Environment is the key that holds the variables of the machine, or of the user that the minion runs as.
func Environment(machine bool) Key {
	if machine {
		return Key{Hive: LocalMachine, Path: `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`}
	}
	return Key{Hive: CurrentUser, Path: "Environment"}
}
