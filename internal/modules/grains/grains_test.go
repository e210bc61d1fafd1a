package grains

import (
	"context"
	"testing"

	"github.com/natron-cm/natron/grains"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
)

func TestReadingGrains(t *testing.T) {
	s := calltest.New(t, nil, Functions())
	s.Grains.Update(value.MapOf("roles", value.NewList("db", "web"), "site", value.MapOf("rack", 7), "major", 12))
	s.Trusted = value.MapOf("certname", "minion")
	calltest.Expect(t, s, `
		grains.get site:rack => 7
		grains.get site/rack delimiter=/ => 7
		grains.get absent => ''
		grains.get absent None => None
		grains.item os roles:1 absent default=0 => {'os': 'Debian', 'roles:1': 'web', 'absent': 0}
		grains.item id sanitize=True => {'id': 'MINION.DOMAINNAME'}
		grains.has_value site:row => False
		grains.equals major '12' => True
		trusted.items => {'certname': 'minion'}
		grains.filter_by {"Red*":1,"Deb*":2,"Debian":3} => 2
		grains.filter_by {"debian":1} => None
		grains.filter_by {"web":1,"db":2} roles => 2
		grains.filter_by {"db":null,"web":1} roles => 1
		grains.filter_by {"12":1} major => 1
		grains.filter_by {"*":1,"default":2} absent => 2
		grains.filter_by {"other":1} default=other => 1
		grains.filter_by {"b":{"x":{"p":1,"q":[1]}},"Debian":{"x":{"q":[2]}}} base=b merge={"x":{"r":3}} => {'x': {'p': 1, 'q': [2], 'r': 3}}
		grains.filter_by {"b":{"x":1}} base=b merge='' => {'x': 1}
		grains.filter_by {} merge={"x":1} => {'x': 1}
		grains.filter_by {"b":{},"Debian":1} base=b => ERROR must be too
		grains.filter_by {} merge=[1] => ERROR must be a mapping`)
}

func TestChangesReachTheJobTheFileAndTheMaster(t *testing.T) {
	s := calltest.New(t, nil, Functions())
	told := 0
	s.GrainsChanged = func(context.Context) error { told++; return nil }
	calltest.Expect(t, s, `
		grains.setval tier gold => {'tier': 'gold'}
		grains.set tier gold => {'comment': 'Grain is already set', 'changes': {}, 'result': True}
		grains.set tier:x 1 => {'comment': "The key 'tier' value is 'gold', which is different from the provided key 'x'. Use 'force=True' to overwrite.", 'changes': {}, 'result': False}
		grains.set site:rack:row 1 => {'comment': '', 'changes': {'site': {'rack': {'row': 1}}}, 'result': True}
		grains.set site 1 => {'comment': "The key 'site' exists but is a dict or a list. Use 'force=True' to overwrite.", 'changes': {}, 'result': False}
		grains.append site:roles [a,b] => {'site': {'rack': {'row': 1}, 'roles': ['a', 'b']}}
		grains.append site:roles a => 'The val a was already in the list site:roles'
		grains.append tier x => 'The key tier is not a valid list'
		grains.append tier x convert=True => {'tier': ['gold', 'x']}
		grains.remove site:roles a => {'site': {'rack': {'row': 1}, 'roles': ['b']}}
		grains.delkey site:rack:row => {'comment': '', 'changes': {'site': {'rack': {}, 'roles': ['b']}}, 'result': True}
		grains.delkey tier force=True => {'comment': '', 'changes': {'tier': None}, 'result': True}
		grains.has_value tier => False`)
	stored, err := grains.Collect(t.Context(), s.Config, s.Log)
	if err != nil || stored.Has("tier") || !value.Equal(stored.At("site"), s.Grains.At("site")) || told != 7 {
		t.Errorf("stored %s, %v; the master was told %d times", value.Repr(stored.At("site")), err, told)
	}
}
