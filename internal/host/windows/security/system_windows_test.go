package security

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"
	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/test/windows/wintest"
)

func TestSDDLAgreesWithWindows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := anyDescriptor(t, Allow, Deny)
		d.DACL.Null, d.SACL.Null = false, false
		if wintest.UnderWine() { // It confuses the flags of a SACL with those of the DACL, both ways.
			d.SACL.Protected, d.SACL.AutoInherited = false, false
		}
		raw, err := windows.SecurityDescriptorFromString(d.String())
		if err != nil {
			t.Fatalf("Windows refuses %s: %v", d, err)
		}
		if read, err := FromWin32(raw); err != nil || read.String() != d.String() {
			t.Fatalf("Windows reads %s as %s, %v", d, read, err)
		}
		if raw, err = d.Win32(); err != nil || !raw.IsValid() {
			t.Fatalf("Windows refuses the bytes of %s: %v", d, err)
		}
		read, err := ParseSDDL(raw.String())
		if err == nil && wintest.UnderWine() {
			read.SACL.Protected, read.SACL.AutoInherited = false, false
		}
		if err != nil || read.String() != d.String() {
			t.Fatalf("Windows writes %s as %s: %v", d, raw, err)
		}
	})
}

func TestOwnAccountIsFound(t *testing.T) {
	h := host.New(host.Platform{}, nil).Reader
	self, err := identity.Self()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{string(self), Name(h, self)} {
		if got, err := Lookup(h, name); got != self {
			t.Errorf("%s is %s, %v; want %s", name, got, err, self)
		}
	}
	for _, name := range []string{"нет такого", "S-1-5-21-1-2-3-4567", `.\`} {
		if got, err := Lookup(h, name); !host.IsAbsent(err) {
			t.Errorf("%s is %s, %v", name, got, err)
		}
	}
}

func TestInheritanceAgreesWithNTFS(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine does not keep the DACLs of files")
	const parts = OwnerPart | GroupPart | DACLPart
	for _, c := range inheritanceRules {
		top := t.TempDir()
		parent := sd(t, "D:P(A;OICI;FA;;;WD)"+c.parent)
		if err := write(native{}, Object{Folder, top}, parent); err != nil {
			t.Fatal(err)
		}
		file, folder := Object{File, filepath.Join(top, "f")}, Object{Folder, filepath.Join(top, "d")}
		if os.WriteFile(file.Name, nil, 0o666) != nil || os.Mkdir(folder.Name, 0o777) != nil {
			t.Fatal("cannot make the children")
		}
		for _, o := range []Object{file, folder} {
			got, err := native{}.ReadSecurity(o, parts)
			if err != nil || !equivalent(got.DACL.Entries, Inherit(parent.DACL, o.Kind, got), o.Kind) {
				t.Errorf("a %s below %s has %s, %v", o.Kind, c.parent, got, err)
			}
		}
	}
}
