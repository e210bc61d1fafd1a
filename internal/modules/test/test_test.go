package test

import (
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
)

func TestArgumentsComeBackAsTheyWereRead(t *testing.T) {
	calltest.Expect(t, calltest.New(t, nil, Functions()), `
		test.ping => True
		test.echo text=hello => 'hello'
		test.arg 1 no k=[a] => {'args': (1, False), 'kwargs': {'k': ['a']}}
		test.arg_type 1 k=x => {'args': ["<class 'int'>"], 'kwargs': {'k': "<class 'str'>"}}
		test.arg_repr a => {'args': "('a',)", 'kwargs': '{}'}
		test.sleep 0.001 => True
		test.exception boom => ERROR boom
		test.assertion 0 => ERROR false
		test.provider service => 'systemd_service'
		test.provider pkg => 'aptpkg'
		test.provider test => 'test'
		test.provider absent => ''`)
}
