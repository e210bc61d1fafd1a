package sys

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
)

func TestFunctionsDescribeTheTables(t *testing.T) {
	s := calltest.New(t, nil, Functions())
	for line, want := range map[string]string{
		"sys.list_modules":                     "['sys']",
		"sys.list_functions sys.*doc":          "['sys.doc', 'sys.state_doc']",
		"sys.list_functions sy":                "[]",
		"sys.list_state_modules cmd. file":     "['cmd', 'file']",
		"sys.list_state_functions file.absent": "['file.absent']",
		"sys.argspec sys.doc":                  "{'sys.doc': {'args': None, 'defaults': None, 'varargs': True, 'kwargs': None}}",
		"sys.state_argspec file.absent":        "{'file.absent': {'args': ['name'",
		"sys.doc sys.list_modules":             "{'sys.list_modules': 'sys.list_modules lists the modules of functions.",
		"sys.state_doc file.absent":            "name (text; required)",
	} {
		words := strings.Fields(line)
		result, err := s.Invoke(t.Context(), call.Request{Function: words[0], Args: value.ListOf(words[1:]).Items})
		if got := value.Repr(result.Value); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, %v; want %s", line, got, err, want)
		}
	}
}
