package wintest

import "testing"

func TestOnlyAThrowawayHostIsChanged(t *testing.T) {
	for mark, want := range map[string]bool{"": false, "0": false, "1": true} {
		ran := false
		t.Run("mark="+mark, func(t *testing.T) {
			t.Setenv("NATRON_THROWAWAY_WINDOWS", mark)
			t.TempDir()
			Throwaway(t)
			ran = true
		})
		if ran != want {
			t.Errorf("with the mark %q, the test ran: %v", mark, ran)
		}
	}
}
