//go:build unix

package state_test

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/value"
)

func setup(t *testing.T, files map[string]string) call.Setup {
	s := calltest.New(t, files).Setup
	s.Functions = catalog.Functions()
	return s
}

func execute(t *testing.T, s call.Setup, function string, arguments ...value.Value) call.Result {
	s.Grains = s.Grains.Copy()
	return call.NewScope(s).Execute(t.Context(), call.Request{Function: function, Args: arguments})
}

func TestStateRunsOnOneHostNeverOverlap(t *testing.T) {
	s := setup(t, map[string]string{
		"main.sls":  "in: {cmd.run: [name: 'mkdir {{ grains.work }}/busy']}\nnested: {module.run: [state.apply: [inner]]}",
		"inner.sls": "out: {cmd.run: [name: 'rmdir {{ grains.work }}/busy && echo >> {{ grains.work }}/log']}",
	})
	var runs sync.WaitGroup
	for range 6 {
		runs.Go(func() {
			if result := execute(t, s, "state.apply", "main"); result.Retcode != 0 {
				t.Error(value.Repr(result.Value))
			}
		})
	}
	runs.Wait()
	if log, _ := os.ReadFile(s.Grains.Text("work") + "/log"); len(log) != 6 {
		t.Errorf("%d runs ended", len(log))
	}
}

func TestShowFunctionsGiveSaltsForms(t *testing.T) {
	s := setup(t, map[string]string{"top.sls": "base: {'*': [main]}", "main.sls": "a: {test.nop: [require_in: [b]]}\nb: test.nop"})
	for function, want := range map[string]string{
		"state.show_top":       "{'base': ['main']}",
		"state.show_states":    "['main']",
		"state.show_highstate": "'b': {'__sls__': 'main', '__env__': 'base', 'test': ['nop', {'order': 10001}]}",
		"state.show_lowstate":  "'__id__': 'b', 'require': [{'test': 'a'}], 'order': 10001, 'fun': 'nop'}",
	} {
		if got := value.Repr(execute(t, s, function).Value); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", function, got)
		}
	}
	if execute(t, s, "state.id_exists", "a,b", "main").Value != true || execute(t, s, "state.sls_exists", "none") != (call.Result{Value: false}) {
		t.Error("id_exists or sls_exists is wrong")
	}
	if result := execute(t, s, "state.sls_id", "c", "main"); result.Retcode != 1 {
		t.Errorf("an unknown id gave %s", value.Repr(result.Value))
	}
}
