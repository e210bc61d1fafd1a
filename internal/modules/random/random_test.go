package random

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
)

func TestSeedsGiveWhatPythonGives(t *testing.T) {
	calltest.Expect(t, calltest.New(t, nil, Functions()), `
		random.seed 1000000 => 139488
		random.seed 60 web01.example.test => 7
		random.rand_int 5 1000 seed=42 => 659
		random.rand_int 0 1000000000000000 seed=0 => 433748079019981`)
}

func TestTextsKeepToTheirAlphabet(t *testing.T) {
	s := calltest.New(t, nil, Functions())
	calltest.Expect(t, s, `
		random.get_str 3 chars=é => 'ééé'
		random.get_str -1 => ERROR a length from
		random.rand_int 7 7 => 7
		random.rand_int 2 1 => ERROR empty`)
	text, err := Text{Length: 500, Digits: true}.Call(t.Context(), s)
	if digits, _ := text.(string); err != nil || len(digits) != 500 || strings.Trim(digits, "0123456789") != "" || !strings.Contains(digits, "9") {
		t.Errorf("got %v, %v", text, err)
	}
}
