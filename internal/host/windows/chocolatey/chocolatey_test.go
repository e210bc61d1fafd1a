package chocolatey

import (
	"cmp"
	"testing"
)

func TestVersionsAreOrderedAsNuGetOrdersThem(t *testing.T) {
	ascending := [][]string{
		{"1.0.0-2"}, {"1.0.0-10"}, {"1.0.0-alpha", "1.0-ALPHA"}, {"1.0.0-alpha.1"}, {"1.0.0-beta"},
		{"1", "1.0.0.0", "1.00+build"}, {"1.0.0.1"}, {"1.9"}, {"1.10"}, {"20240101.0"},
	}
	for i, some := range ascending {
		for j, others := range ascending {
			if a, b := some[0], others[len(others)-1]; Compare(a, b) != cmp.Compare(i, j) {
				t.Errorf("Compare(%s, %s) = %d", a, b, Compare(a, b))
			}
		}
	}
}
