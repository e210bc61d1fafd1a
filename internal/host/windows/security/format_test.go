package security

import (
	"encoding/hex"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

func sd(t testing.TB, sddl string) Descriptor {
	t.Helper()
	d, err := ParseSDDL(sddl)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestSIDs(t *testing.T) {
	for text, want := range map[string]SID{
		"S-1-5-32-544": identity.Administrators, "s-1-05-018": identity.System, "S-1-0x000000000005-18": identity.System, "S-1-5": "S-1-5",
		"S-1-4294967296-1": "S-1-0x000100000000-1", "S-1-5" + strings.Repeat("-4294967295", 15): SID("S-1-5" + strings.Repeat("-4294967295", 15)),
		"": "", "S-1-": "", "S-2-5-18": "", "S-1-5-": "", "S-1-5--1": "", "S-1-5-+1": "", "S-1-5-4294967296": "", "S-1-281474976710656": "",
		"S-1-5" + strings.Repeat("-1", 16): "", "Users": "",
	} {
		if got, err := identity.ParseSID(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	if got := hex.EncodeToString(identity.Administrators.Bytes()); got != "01020000000000052000000020020000" {
		t.Errorf("Administrators is %s", got)
	}
}

// The example of [MS-DTYP] 2.5.1.4.
func TestBinaryLayout(t *testing.T) {
	d := sd(t, "O:BAG:BAD:P(A;CIOI;GRGX;;;BU)(A;CIOI;GA;;;BA)(A;CIOI;GA;;;SY)(A;CIOI;GA;;;CO)S:P(AU;FA;GR;;;WD)")
	want := strings.Join(strings.Fields(`
		0100 14b0 90000000 a0000000 14000000 30000000
		0200 1c00 0100 0000
			0280 1400 00000080 010100000000000100000000
		0200 6000 0400 0000
			0003 1800 000000a0 01020000000000052000000021020000
			0003 1800 00000010 01020000000000052000000020020000
			0003 1400 00000010 010100000000000512000000
			0003 1400 00000010 010100000000000300000000
		01020000000000052000000020020000
		01020000000000052000000020020000`), "")
	data, err := d.Encode()
	if got := hex.EncodeToString(data); got != want || err != nil {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
	for size := range len(data) {
		if _, err := Decode(data[:size]); err == nil {
			t.Errorf("the first %d bytes were taken for a descriptor", size)
		}
	}
}

// The example of Microsoft's page "ACE Strings".
func TestDocumentedEntry(t *testing.T) {
	got := sd(t, "D:(A;;RPWPCCDCLCSWRCWDWOGA;;;S-1-1-0)").DACL.Entries
	if len(got) != 1 || got[0] != (Entry{Type: Allow, Mask: 0x100e003f, SID: identity.Everyone}) {
		t.Errorf("got %+v", got)
	}
}

var writtenForms = map[string]string{
	"": "", "D:": "D:", "D:NO_ACCESS_CONTROL": "D:NO_ACCESS_CONTROL", "G:SYO:S-1-5-32-544": "O:BAG:SY",
	"d:ai p (a; cioi; 0x1f01ff;;; sy)\r\n": "D:PAI(A;OICI;FA;;;SY)", "D:AR(A;;KX;;;BU)": "D:(A;;KR;;;BU)",
	"D:(A;;0x1200a9;;;S-1-5-21-1-2-3-500)": "D:(A;;0x1200a9;;;S-1-5-21-1-2-3-500)", "D:(A;;16;;;WD)(A;;020;;;WD)": "D:(A;;RP;;;WD)(A;;RP;;;WD)",
	"O:BAD:(D;IDNPIO;GXGR;;;CO)S:P(AU;FASA;SDWO;;;AU)": "O:BAD:(D;NPIOID;GXGR;;;CO)S:P(AU;SAFA;SDWO;;;AU)",
	"S:(ML;;NRNW;;;LW)": "S:(ML;;NWNR;;;LW)", "D:(OA;;CR;;;WD)": "D:(A;;CR;;;WD)",
	"D:(OA;;CR;AB721A53-1e2f-11d0-9819-00aa0040529b;;PS)":   "D:(OA;;CR;ab721a53-1e2f-11d0-9819-00aa0040529b;;PS)",
	"D:(OD;CI;RP;;00299570-246d-11d0-a768-00aa006e0529;BG)": "D:(OD;CI;RP;;00299570-246d-11d0-a768-00aa006e0529;BG)",
}

func TestSDDLIsWrittenInOneForm(t *testing.T) {
	for text, want := range writtenForms {
		if got := sd(t, text).String(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestBadSDDLIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"X:": "want one each of", "O:BAO:SY": "want one each of", "O:": "not a SID", "O:DA": "write the SID", "D:Q": "want P, AI",
		"D:(A;;FA;;;SY": "unexpected", "D:(A;;FA;;;SY)P": "unexpected", "D:NO_ACCESS_CONTROL(A;;FA;;;SY)": "unexpected",
		"D:(Q;;FA;;;SY)": "no entry type", "D:(A;OIC;FA;;;SY)": `no flag "C"`, "D:(A;;FQ;;;SY)": `no right "FQ"`, "D:(A;;FA;;SY)": "six fields",
		"D:(A;;0x100000000;;;SY)": "no right", "D:(OA;;CR;ab-cd;;SY)": "not a GUID", "D:(A;;CR;ab721a53-1e2f-11d0-9819-00aa0040529b;;SY)": "only an object entry",
		"D:(XA;;FA;;;WD;(Member_of {SID(BA)}))": "conditions", "D:" + strings.Repeat("(A;;FA;;;SY)", 4000): "64 KiB",
	} {
		if _, err := ParseSDDL(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestRightsAndScopesHaveNames(t *testing.T) {
	for _, k := range []Kind{Folder, Key, Service, Share} {
		for _, right := range k.rights() {
			var again Mask
			for _, name := range k.RightNames(right.bits) {
				bits, _ := k.ParseRight(name)
				again |= bits
			}
			if again != right.bits {
				t.Errorf("%s of a %s is shown as %v", right.name, k, k.RightNames(right.bits))
			}
		}
	}
	for mask, want := range map[Mask]string{
		genericAll: "full_control", genericRead | genericExecute: "read_execute", 0x1201BF: "read_execute write", 0x116: "write",
		0x1301FF: "modify delete_subfolders_files", 0x01000001: "read_data 0x1000000",
	} {
		if got := strings.Join(Folder.RightNames(mask), " "); got != want {
			t.Errorf("%#x is %q, want %q", mask, got, want)
		}
	}
	if got, _ := Folder.ParseRight("Read & execute"); got != 0x1200A9 {
		t.Errorf("Read & execute is %#x", got)
	}
	if got, _ := Folder.ParseScope("This folder, subfolders and files"); got != ObjectInherit|ContainerInherit {
		t.Errorf("the whole tree is %#x", got)
	}
	if allow, deny := File.Usable(Allow, 1), File.Usable(Deny, 0x100116); allow != 0x100001 || deny != 0x116 {
		t.Errorf("allowing read_data is %#x, and denying write %#x", allow, deny)
	}
}

func TestDenyingOrAuditingWriteLeavesReadingAlone(t *testing.T) {
	for _, k := range []Kind{File, Folder, Key, Key32, Service} {
		read, _ := k.ParseRight("read")
		write, _ := k.ParseRight("write")
		if shared := (k.Usable(Deny, write) | k.Usable(Audit, write)) & read; shared != 0 {
			t.Errorf("on a %s, it hits %#x of reading", k, shared)
		}
	}
}

var someAccounts = []SID{identity.System, identity.Administrators, identity.Users, identity.Everyone, identity.CreatorOwner, "S-1-5-21-1-2-3-1001"}

// conditional is an entry that allows Everyone to write, with a condition that the model does not read.
func conditional(flags Flags) Entry {
	e, _ := decodeEntry(allowCallback, flags, append(append([]byte{2, 0, 0, 0}, identity.Everyone.Bytes()...), "artx\x01\x02\x03\x04"...))
	return e
}

func anyEntry(types []Type, extraFlags ...Flags) *rapid.Generator[Entry] {
	return rapid.Custom(func(t *rapid.T) Entry {
		e := Entry{
			Type: rapid.SampledFrom(types).Draw(t, "type"), SID: rapid.SampledFrom(someAccounts).Draw(t, "sid"),
			Flags: Flags(rapid.IntRange(0, int(Scope)).Draw(t, "scope")) | rapid.SampledFrom(append(extraFlags, 0)).Draw(t, "flags"),
			Mask:  rapid.SampledFrom([]Mask{fileAll, fileRead, 0x1301BF, 0x116, keyRead, genericAll, genericRead, writeDAC}).Draw(t, "mask"),
		}
		if e.Flags&inheritable == 0 {
			e.Flags &^= Scope
		}
		if e.Type == allowCallback {
			return conditional(e.Flags)
		}
		if e.Type == Audit {
			e.Flags |= rapid.SampledFrom([]Flags{OnSuccess, OnFailure, OnSuccess | OnFailure}).Draw(t, "attempts")
		}
		return e
	})
}

func anyDescriptor(t *rapid.T, daclTypes ...Type) Descriptor {
	list := func(types ...Type) *ACL {
		acl := &ACL{Protected: rapid.Bool().Draw(t, "protected"), AutoInherited: rapid.Bool().Draw(t, "auto"), Null: rapid.IntRange(0, 9).Draw(t, "null") == 9}
		if entries := rapid.SliceOfN(anyEntry(types, Inherited), 0, 6).Draw(t, "entries"); !acl.Null {
			acl.Entries = filter(entries, func(e Entry) bool { return !acl.Protected || !e.IsInherited() })
		}
		return acl
	}
	return Descriptor{rapid.SampledFrom(someAccounts[:3]).Draw(t, "owner"), identity.Users, list(daclTypes...), list(Audit)}
}

func TestFormatsKeepEverything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := anyDescriptor(t, Allow, Deny, allowCallback)
		data, _ := d.Encode()
		if again, err := Decode(data); err != nil || !reflect.DeepEqual(again, d) {
			t.Fatalf("%s came back from bytes as %s, %v", d, again, err)
		}
		d = anyDescriptor(t, Allow, Deny)
		if again, err := ParseSDDL(d.String()); err != nil || !reflect.DeepEqual(again, d) {
			t.Fatalf("%s came back from text as %s, %v", d, again, err)
		}
	})
}

func FuzzSDDL(f *testing.F) {
	for text := range writtenForms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseSDDL(text); err == nil {
			if again, err := ParseSDDL(d.String()); err != nil || !reflect.DeepEqual(again, d) {
				t.Fatalf("%s came back as %s, %v", d, again, err)
			}
		}
	})
}

func FuzzBinary(f *testing.F) {
	for text := range writtenForms {
		data, _ := sd(f, text).Encode()
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := Decode(data)
		if err != nil {
			return
		}
		data, err = d.Encode()
		if again, againErr := Decode(data); err != nil || againErr != nil || !reflect.DeepEqual(again, d) || again.String() != d.String() {
			t.Fatalf("%s came back as %s: %v, %v", d, again, err, againErr)
		}
	})
}

func FuzzSID(f *testing.F) {
	f.Add(string(identity.TrustedInstaller))
	f.Add("s-1-0x010000000000-0")
	f.Fuzz(func(t *testing.T, text string) {
		if sid, err := identity.ParseSID(text); err == nil {
			if again, err := identity.ParseSID(string(sid)); again != sid {
				t.Fatalf("%s came back as %s, %v", sid, again, err)
			}
		}
	})
}
