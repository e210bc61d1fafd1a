package external

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAListingHasEveryConnectionThatStayedOpen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var open []connection
		for id := range rapid.Uint64Range(0, 200).Draw(t, "count") {
			open = append(open, connection{ID: id + 1})
		}
		got, err := gather(16, func(offset, limit int) ([]connection, error) {
			from := rapid.IntRange(0, len(open)).Draw(t, "from")
			open = slices.Delete(open, from, min(len(open), from+rapid.IntRange(0, 30).Draw(t, "closed")))
			return slices.Clone(open[min(offset, len(open)):min(offset+limit, len(open))]), nil
		})
		for _, c := range open {
			if err != nil || !slices.Contains(got, c) {
				t.Fatalf("%d is not in %v, %v", c.ID, got, err)
			}
		}
	})
}
