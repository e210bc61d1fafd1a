package match

import (
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
)

func TestMatchingThisHost(t *testing.T) {
	calltest.Expect(t, calltest.New(t, nil, Functions()).WithPillar(value.MapOf("tier", "gold")), `
		match.glob min* => True
		match.glob min* minion_id=web => False
		match.list [a,minion] => True
		match.grain os|deb* delimiter=| => True
		match.grain nonsense => False
		match.compound [I@tier:gold,and,not,G@os:Arch] => True
		match.filter_by {"web*":1,"G@os:Debian":{"a":1}} merge={"b":2} => {'a': 1, 'b': 2}
		match.filter_by {"web*":1,"default":2} => 2
		match.filter_by {"a":1} tgt_type=golb => ERROR did you mean "glob"
		match.search_by {"x":["web*","min*"],"y":["db*"]} => ['x']
		match.ifelse web* 1 min* 2 3 => 2`)
}
