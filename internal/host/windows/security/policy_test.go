package security

import (
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// The rows follow the table and the paragraphs of Microsoft's page "ACE Inheritance Rules".
var inheritanceRules = []struct{ parent, file, folder string }{
	{"(A;;FR;;;BU)", "", ""},
	{"(A;OI;FR;;;BU)", "(A;ID;FR;;;BU)", "(A;OIIOID;FR;;;BU)"},
	{"(A;OINP;FR;;;BU)", "(A;ID;FR;;;BU)", ""},
	{"(A;CI;FR;;;BU)", "", "(A;CIID;FR;;;BU)"},
	{"(A;CINP;FR;;;BU)", "", "(A;ID;FR;;;BU)"},
	{"(A;OICI;FR;;;BU)", "(A;ID;FR;;;BU)", "(A;OICIID;FR;;;BU)"},
	{"(A;OICINP;FR;;;BU)", "(A;ID;FR;;;BU)", "(A;ID;FR;;;BU)"},
	{"(D;OICIIO;FR;;;BU)", "(D;ID;FR;;;BU)", "(D;OICIID;FR;;;BU)"},
	{"(A;OICIIO;GR;;;BU)", "(A;ID;FR;;;BU)", "(A;ID;FR;;;BU)(A;OICIIOID;GR;;;BU)"},
	{"(A;OIIO;GR;;;BU)", "(A;ID;FR;;;BU)", "(A;OIIOID;GR;;;BU)"},
	{"(A;OICIIO;FA;;;CO)", "(A;ID;FA;;;BA)", "(A;ID;FA;;;BA)(A;OICIIOID;FA;;;CO)"},
	{"(A;CIIONP;GW;;;CG)", "", "(A;ID;FW;;;SY)"},
}

func TestInheritanceFollowsTheDocumentedRules(t *testing.T) {
	for _, c := range inheritanceRules {
		for k, want := range map[Kind]string{File: c.file, Folder: c.folder} {
			got := Descriptor{DACL: &ACL{Entries: Inherit(sd(t, "D:"+c.parent).DACL, k, sd(t, "O:BAG:SY"))}}
			if got.String() != "D:"+want {
				t.Errorf("a %s below %s gets %s, want %s", k, c.parent, got, want)
			}
		}
	}
	got := Descriptor{SACL: &ACL{Entries: Inherit(sd(t, "S:(AU;CIFA;GW;;;WD)").SACL, Key, Descriptor{})}}
	if got.String() != "S:(AU;IDFA;KW;;;WD)(AU;CIIOIDFA;GW;;;WD)" {
		t.Errorf("a subkey gets %s", got)
	}
}

func TestPolicies(t *testing.T) {
	entries := func(sddl string) []Entry { return sd(t, "D:"+sddl).DACL.Entries }
	const inherited = "(A;OICIID;FA;;;SY)"
	for name, c := range map[string]struct {
		kind       Kind
		policy     Policy
		have, want string
	}{
		"a denial goes first": {Folder, Policy{DACL: Rules{Present: entries("(A;;FR;;;BU)(D;;FW;;;BG)")}},
			"D:(A;;FA;;;BA)" + inherited, "D:(D;;FW;;;BG)(A;;FA;;;BA)(A;;FR;;;BU)" + inherited},
		"inherited entries keep their order": {Folder, Policy{DACL: Rules{Present: entries("(A;;FR;;;BU)")}},
			"D:(A;ID;FA;;;BA)(D;ID;FW;;;WD)(A;;FR;;;BU)", "D:(A;;FR;;;BU)(A;ID;FA;;;BA)(D;ID;FW;;;WD)"},
		"an odd order stays if no entry is asked about": {Folder, Policy{DACL: Rules{Inheritance: Enabled}},
			"D:(A;;FA;;;BA)(D;;FW;;;WD)", "D:(A;;FA;;;BA)(D;;FW;;;WD)"},
		"rights are lowered, in a split entry too": {Folder, Policy{DACL: Rules{Present: entries("(A;OICI;FR;;;BU)"), Replace: SameScope}},
			"D:(A;;FA;;;BU)(A;OICIIO;GA;;;BU)(A;;FA;;;BA)", "D:(A;;FA;;;BA)(A;OICI;FR;;;BU)"},
		"a split entry that is right stays": {Folder, Policy{DACL: Rules{Present: entries("(A;OICI;FA;;;BU)"), Replace: Everything}},
			"D:(A;;FA;;;BU)(A;OICIIO;GA;;;BU)", "D:(A;;FA;;;BU)(A;OICIIO;GA;;;BU)"},
		"another scope stays": {Folder, Policy{DACL: Rules{Present: entries("(A;;FR;;;BU)"), Replace: SameScope}},
			"D:(A;OIIO;FA;;;BU)", "D:(A;OIIO;FA;;;BU)(A;;FR;;;BU)"},
		"a key has no files":          {Key, Policy{DACL: Rules{Present: entries("(A;CI;KR;;;BU)"), Replace: SameScope}}, "D:(A;OICI;KA;;;BU)", "D:(A;CI;KR;;;BU)"},
		"a file has no scope":         {File, Policy{DACL: Rules{Present: entries("(A;OICI;FR;;;BU)(A;CIIO;FA;;;BG)")}}, "D:", "D:(A;;FR;;;BU)"},
		"the creator is for children": {Folder, Policy{DACL: Rules{Present: entries("(A;OICI;FA;;;CO)")}}, "D:", "D:(A;OICIIO;FA;;;CO)"},
		"protect and copy": {Folder, Policy{DACL: Rules{Inheritance: ProtectedCopy}},
			"D:(A;OICI;FA;;;SY)" + inherited + "(D;ID;FW;;;BG)", "D:P(D;;FW;;;BG)(A;OICI;FA;;;SY)"},
		"protect and drop":           {Folder, Policy{DACL: Rules{Inheritance: ProtectedDrop}}, "D:(A;;FR;;;BU)" + inherited, "D:P(A;;FR;;;BU)"},
		"inherit again":              {Folder, Policy{DACL: Rules{Inheritance: Enabled}}, "D:P(A;;FR;;;BU)", "D:(A;;FR;;;BU)" + inherited},
		"what is stale is refreshed": {Folder, Policy{DACL: Rules{Inheritance: Refreshed}}, "D:(A;ID;FA;;;WD)", "D:" + inherited},
		"absent rights are taken away": {File, Policy{DACL: Rules{Absent: []Pattern{{SID: identity.Users, Mask: 0x100116}}}},
			"D:(A;;0x1201bf;;;BU)(A;;FW;;;BU)", "D:(A;;0x1200a9;;;BU)"},
		"a whole entry is absent": {File, Policy{DACL: Rules{Absent: []Pattern{{SID: identity.Users, Mask: fileRead, Whole: true}}}},
			"D:(A;;FA;;;BU)(A;;GR;;;BU)", "D:(A;;FA;;;BU)"},
		"others keep reading": {Folder, Policy{Writers: []SID{identity.System}},
			"D:(D;;FW;;;BG)(A;OICI;GA;;;BU)(A;;WD;;;AU)(A;;FA;;;SY)", "D:(D;;FW;;;BG)(A;OICI;0x1200a9;;;BU)(A;;FA;;;SY)"},
		"a null DACL goes on allowing": {Share, Policy{DACL: Rules{Present: entries("(D;;FA;;;BG)")}}, "D:NO_ACCESS_CONTROL", "D:(D;;FA;;;BG)(A;;FA;;;WD)"},
		"a null DACL is a writer":      {Share, Policy{Writers: []SID{}}, "", "D:(A;;0x1200a9;;;WD)"},
		"labels and object entries survive": {Folder, Policy{DACL: Rules{Replace: Everything}, SACL: Rules{Replace: Everything}},
			"D:(A;;FA;;;WD)(OD;;CR;ab721a53-1e2f-11d0-9819-00aa0040529b;;WD)S:(AU;SA;FA;;;WD)(ML;;NW;;;HI)",
			"D:(OD;;CR;ab721a53-1e2f-11d0-9819-00aa0040529b;;WD)S:(ML;;NW;;;HI)"},
	} {
		if got := c.policy.Apply(c.kind, sd(t, c.have), sd(t, "D:(A;OICI;FA;;;SY)")).String(); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestWritersThatCannotBeRemovedAreBreaches(t *testing.T) {
	p, d := Policy{Writers: []SID{identity.System}}, sd(t, "O:BUD:(A;ID;FA;;;SY)(A;ID;FR;;;BU)(A;CIID;DC;;;AU)")
	d.DACL.Entries = append(d.DACL.Entries, conditional(0))
	d = p.Apply(Folder, d, Descriptor{})
	if got := (Descriptor{DACL: &ACL{Entries: p.Breaches(Folder, d)}}).String(); got != "D:(XA;;DC;;;WD;(...))(A;CIID;DC;;;AU)" {
		t.Errorf("the breaches are %s", got)
	}
	if !p.OwnerBreaches(d) || p.OwnerBreaches(sd(t, "O:BUD:(A;;RC;;;OW)")) || p.OwnerBreaches(sd(t, "O:SYD:")) {
		t.Error("an owner who is no writer is a breach, unless OWNER RIGHTS limits it")
	}
}

// granted is the access check: the first entry that names a right decides it.
func granted(k Kind, acl *ACL, account SID) (allowed Mask) {
	var decided Mask
	for _, e := range acl.SpelledOut(k).Entries {
		if e.Type.isModelled() && e.Flags&InheritOnly == 0 && (e.SID == account || e.SID == identity.Everyone) {
			if e.Type == Allow {
				allowed |= k.Specific(e.Mask) &^ decided
			}
			decided |= k.Specific(e.Mask)
		}
	}
	return allowed
}

func anyRules(t *rapid.T, types ...Type) Rules {
	r := Rules{
		Inheritance: Inheritance(rapid.IntRange(0, int(ProtectedDrop)).Draw(t, "inheritance")),
		Replace:     Replacing(rapid.IntRange(0, int(Everything)).Draw(t, "replace")),
		Present:     rapid.SliceOfN(anyEntry(types), 0, 3).Draw(t, "present"),
	}
	for _, e := range rapid.SliceOfN(anyEntry(types), 0, 1).Draw(t, "absent") {
		if !slices.ContainsFunc(r.Present, func(p Entry) bool { return p.SID == e.SID }) {
			r.Absent = append(r.Absent, Pattern{SID: e.SID, Mask: rapid.SampledFrom([]Mask{0, 0x100116}).Draw(t, "rights")})
		}
	}
	return r
}

func TestEveryPolicyIsMetInOneStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		k := rapid.SampledFrom([]Kind{File, Folder, Key}).Draw(t, "kind")
		have, parent := anyDescriptor(t, Allow, Deny, allowCallback), anyDescriptor(t, Allow, Deny)
		p := Policy{Owner: rapid.SampledFrom([]SID{"", identity.System}).Draw(t, "owner"), DACL: anyRules(t, Allow, Deny), SACL: anyRules(t, Audit)}
		untouched := have.String()
		got := p.Apply(k, have, parent)
		if again := p.Apply(k, got, parent); again.Differing(got) != 0 {
			t.Fatalf("a second time makes %s of %s", again, got)
		}
		if have.String() != untouched || have.Differing(got)&^p.Parts() != 0 || len(without(have.Unmodelled(), got.Unmodelled())) > 0 {
			t.Fatalf("more than was asked has changed from %s to %s", untouched, got)
		}
		entries := got.DACL.SpelledOut(k).Entries
		if p.DACL.namesEntries() && !slices.Equal(entries, Canonical(entries)) {
			t.Fatalf("%s is not in canonical order", got)
		}
		explicit, _ := split(entries)
		if p.DACL.Replace == Everything && !equivalent(explicit, p.DACL.Wanted(k), k) || !equivalent(explicit, append(p.DACL.Wanted(k), explicit...), k) {
			t.Fatalf("%s does not have the wanted entries", got)
		}
		for _, e := range p.DACL.Wanted(k) {
			if e.Type == Deny && e.Flags&InheritOnly == 0 && granted(k, got.DACL, e.SID)&e.Mask != 0 {
				t.Fatalf("%s still grants what %s denies", got, e.sddl())
			}
		}
		if slices.ContainsFunc(p.Breaches(k, got), func(e Entry) bool { return !e.IsInherited() }) {
			t.Fatalf("%s still has what is to be absent", got)
		}
	})
}

func TestNobodyElseCanWriteUnlessABreachIsReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		k, p := rapid.SampledFrom([]Kind{File, Folder, Key, Service}).Draw(t, "kind"), Policy{Writers: []SID{identity.System}}
		got := p.Apply(k, anyDescriptor(t, Allow, Deny), Descriptor{})
		for _, account := range someAccounts[1:] {
			if p.Breaches(k, got) == nil && granted(k, got.DACL, account)&k.writing() != 0 {
				t.Fatalf("%s lets %s write", got, account)
			}
		}
	})
}

func TestTheTopOfAShareKeepsWhatItInherits(t *testing.T) {
	top := Object{Folder, string(filepath.Separator)}
	read := func(Object, Parts) (Descriptor, error) { return sd(t, "D:(A;OICIID;FA;;;SY)"), nil }
	if _, err := (Policy{DACL: Rules{Present: Private().DACL.Present}}).plan(top, read); err == nil {
		t.Error("an entry could be added at the cost of the inherited ones")
	}
	if _, err := Private().plan(top, read); err != nil {
		t.Errorf("it cannot be protected: %v", err)
	}
}
