package states

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

const everyRegistryType = `
{% set key = 'HKLM\\SOFTWARE\\NatronTest\\Ключ' %}
text: {reg.present: [name: '{{ key }}', vname: Имя, vdata: 值 😀]}
version: {reg.present: [name: '{{ key }}', vname: Version, vdata: 1.10]}
default: {reg.present: [name: '{{ key }}', vdata: 'None']}
expand: {reg.present: [name: '{{ key }}', vname: Expand, vtype: REG_EXPAND_SZ, vdata: '%SystemRoot%\x']}
multi: {reg.present: [name: '{{ key }}', vname: Multi, vtype: REG_MULTI_SZ, vdata: [a, б, 007]]}
dword: {reg.present: [name: '{{ key }}', vname: DWord, vtype: REG_DWORD, vdata: 0xFFFFFFFF]}
qword: {reg.present: [name: '{{ key }}', vname: QWord, vtype: REG_QWORD, vdata: 18446744073709551615]}
binary: {reg.present: [name: '{{ key }}', vname: Binary, vtype: REG_BINARY, vdata: !!binary AP8Q]}
none: {reg.present: [name: '{{ key }}', vname: Nothing, vtype: REG_NONE]}
narrow: {reg.present: [name: '{{ key }}', vname: Имя, vdata: narrow, use_32bit_registry: True]}
'{{ key }}\Empty': reg.present
`

// registryStory is the same on the stand-in and on Windows. check runs while every value is there.
func registryStory(h windowsHost, check func()) {
	results := h.Conform(everyRegistryType)
	same(h.t, results[1].Changes, `{'reg': {'Added': {'Key': 'HKLM\\SOFTWARE\\NatronTest\\Ключ', 'Entry': 'Version', 'Value': '1.10'}}}`)
	check()
	h.expect(strings.NewReplacer("KEY", `HKLM SOFTWARE\NatronTest\Ключ`, "HEAD", `'hive': 'HKLM', 'key': 'SOFTWARE\\NatronTest\\Ключ'`).Replace(`
		reg.read_value KEY имя => {HEAD, 'vname': 'имя', 'vdata': '值 😀', 'vtype': 'REG_SZ', 'success': True}
		reg.read_value KEY Имя True => {HEAD, 'vname': 'Имя', 'vdata': 'narrow', 'vtype': 'REG_SZ', 'success': True}
		reg.read_value KEY => {HEAD, 'vname': '(Default)', 'vdata': 'None', 'vtype': 'REG_SZ', 'success': True}
		reg.read_value KEY Multi => {HEAD, 'vname': 'Multi', 'vdata': ['a', 'б', '007'], 'vtype': 'REG_MULTI_SZ', 'success': True}
		reg.read_value KEY QWord => {HEAD, 'vname': 'QWord', 'vdata': 18446744073709551615, 'vtype': 'REG_QWORD', 'success': True}
		reg.read_value KEY Binary => {HEAD, 'vname': 'Binary', 'vdata': b'\x00\xff\x10', 'vtype': 'REG_BINARY', 'success': True}
		reg.read_value KEY Nope => {HEAD, 'vname': 'Nope', 'vdata': None, 'vtype': None, 'success': False, 'comment': 'Cannot find Nope in HKLM\\SOFTWARE\\NatronTest\\Ключ'}
		reg.key_exists KEY\Empty => True
		reg.key_exists KEY\Empty use_32bit_registry=True => False
		reg.list_values KEY\Empty => []
		reg.list_keys HKLM SOFTWARE\NatronNone => (False, 'Cannot find key: HKLM\\SOFTWARE\\NatronNone')
		reg.set_value KEY\New N 5 REG_DWORD => True
		reg.value_exists KEY\New N => True
		reg.delete_value KEY\New N => True
		reg.delete_value KEY\New N => None
		reg.delete_key_recursive KEY\New => {'Deleted': ['HKLM\\SOFTWARE\\NatronTest\\Ключ\\New'], 'Failed': []}
		reg.delete_key_recursive KEY\New => False
		reg.key_exists HKXX a => ERROR Invalid Hive`))
	retyped := h.Conform(`a: {reg.present: [name: 'hklm\software\natrontest\КЛЮЧ', vname: Version, vdata: 1.10, vtype: REG_EXPAND_SZ]}`)
	holds(h.t, value.Str(retyped[0].Changes), `'Type': {'old': 'REG_SZ', 'new': 'REG_EXPAND_SZ'}`)
	h.Conform(`a: {reg.absent: [name: 'HKLM\SOFTWARE\NatronTest\Ключ', vname: DWord]}
b: {reg.absent: [name: 'HKLM\SOFTWARE\NatronTest\Ключ']}`)
	h.ConformOnce(`gone: {reg.key_absent: [name: 'HKLM\SOFTWARE\NatronTest']}
gone with it: {reg.absent: [name: 'HKLM\SOFTWARE\NatronTest\Ключ', vname: Multi]}
back: {reg.present: [name: 'HKLM\SOFTWARE\NatronTest\Ключ', vname: Имя, vdata: 值 😀]}`)
	h.Conform(`a: {reg.key_absent: [name: 'HKLM\SOFTWARE\NatronTest']}
b: {reg.key_absent: [name: 'HKLM\SOFTWARE\NatronTest', use_32bit_registry: True]}`)
}

func TestRegistryValuesOfEveryTypeInBothViews(t *testing.T) {
	h, system := pretend(t)
	registryStory(h, func() {})
	same(t, system.events, "")
	h.refuses(`HKLM\SOFTWARE: reg.key_absent`, "too close to the root")
	h.refuses(`HKLM/SOFTWARE: reg.present`, "Invalid Hive")
	h.refuses(`HKCU\a: {reg.present: [vname: n, vtype: REG_DWORD, vdata: 4294967296]}`, "at most 32 bits")
	h.refuses(`HKCU\a: {reg.present: [vname: n, vdata: [a]]}`, "want a single value")
	h.expect(`reg.key_exists HKCU a => False`)
}

func environmentStory(h windowsHost, check func()) {
	h.Conform(`
NATRON_ДОМ: {environ.setenv: [value: '%SystemDrive%\дом', permanent: HKLM]}
NATRON_OWN: {environ.setenv: [value: x, permanent: True]}
C:/Natron First/: {win_path.exists: [index: 0]}
'%SystemDrive%\Натрон': win_path.exists`)
	check()
	h.keeps(`c:\NATRON FIRST: win_path.exists`)
	moved := h.Conform(`C:\Natron First: {win_path.exists: [index: -1]}`)
	holds(h.t, moved[0].Comment, "Moved", "to -1")
	h.Conform(`
NATRON_ДОМ: {environ.setenv: [value: False, false_unsets: True, permanent: HKLM]}
NATRON_OWN: {environ.setenv: [value: False, false_unsets: True, permanent: True]}
C:\natron first: win_path.absent
'%SystemDrive%\Натрон': win_path.absent`)
}

func TestVariablesAndPathAreStoredAndBroadcast(t *testing.T) {
	h, system := pretend(t)
	const machine = `HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment`
	const path = machine + `: {reg.present: [vname: PATH, vtype: REG_EXPAND_SZ, vdata: '%SystemRoot%\;"C:\a;b"']}`
	h.Apply(path)
	environmentStory(h, func() {
		h.expect(`win_path.get_path => ['C:\\Natron First', '%SystemRoot%', 'C:\\a;b', '%SystemDrive%\\Натрон']`)
		h.keeps(machine + `: {reg.present: [vname: NATRON_ДОМ, vtype: REG_EXPAND_SZ, vdata: '%SystemDrive%\дом']}`)
	})
	h.keeps(path)
	same(t, len(system.events), "10")
	h.refuses(`C:\a;C:\b: win_path.exists`, "not the name of one folder")
	h.refuses(`A: {environ.setenv: [value: x, permanent: HKLM, clear_all: True]}`, "clear_all cannot")
	h.expect(`
		win_path.add D:\ 1 => True
		win_path.exists d:/ => True
		win_path.remove D: => True
		win_path.exists D:\ => False
		environ.setval A b permanent=True => 'b'
		environ.setval a c => 'c'
		environ.get A => 'c'
		reg.value_exists HKCU Environment A => True`)
}
