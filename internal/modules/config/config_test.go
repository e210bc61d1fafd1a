package config

import (
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar"
)

func TestSettingsComeBeforeGrainsPillarAndMaster(t *testing.T) {
	of := value.MapOf
	s := calltest.New(t, nil, Functions()).WithPillar(of(
		"app", of("a", "pillar", "b", "pillar", "c", "pillar"), "list", value.NewList(2), "secret", "sdb://vault/x",
		"master", of("app", of("d", "master"))))
	s.Config.Opts.Update(of("app", of("a", "opts"), "list", value.NewList(1)))
	s.Grains.Set("app", of("a", "grains", "b", "grains"))
	calltest.Expect(t, s, `
		config.get app merge=recurse => {'d': 'master', 'a': 'opts', 'b': 'grains', 'c': 'pillar'}
		config.get app merge=overwrite => {'a': 'opts'}
		config.get app merge=None => {'a': 'opts'}
		config.get app:b => 'grains'
		config.get app:c => 'pillar'
		config.get app/d delimiter=/ => 'master'
		config.get app:a omit_opts=True omit_grains=True => 'pillar'
		config.get grains:os => 'Debian'
		config.get absent => ''
		config.get absent [] merge=recurse => []
		config.get secret => ERROR no SDB
		config.option app:a => ''
		config.option os => 'Debian'
		config.option os_f* wildcard=True => {'os_family': 'Debian'}
		config.merge list => [1, 2]
		config.merge app => {'a': 'opts', 'b': 'pillar', 'c': 'pillar', 'd': 'master'}
		config.manage_mode 644 => '0644'`)
}

func TestOnlyAJobsOwnAnswerIsMasked(t *testing.T) {
	s := calltest.New(t, map[string]string{"top.sls": "base: {'*': [a]}", "a.sls": "k: {{ salt['config.get']('db:password') }}"}, Functions())
	s.Config.Opts.Set("db", value.MapOf("password", "short"))
	if got := s.Execute(t.Context(), call.Request{Function: "config.get", Args: []value.Value{"db:password"}}); got.Value != secret.Mask {
		t.Errorf("the job gave %v", got.Value)
	}
	if data, err := pillar.Compile(t.Context(), s, pillar.Request{Trees: s.Trees}); err != nil || data.At("k") != "short" {
		t.Errorf("the pillar is %s, %v", value.Repr(data), err)
	}
}
