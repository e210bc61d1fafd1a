package args

import (
	"slices"
	"testing"
)

func TestCommasAndListItemsSeparateAlike(t *testing.T) {
	if got := CommaSeparated([]string{"a, b c,", "", " d"}); !slices.Equal(got, []string{"a", "b c", "d"}) {
		t.Errorf("got %q", got)
	}
}
