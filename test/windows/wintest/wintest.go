// Package wintest says where a test of Windows may run: what Wine cannot show, and what may change the system.
package wintest

import (
	"os"
	"runtime"
	"testing"
)

// SkipUnderWine skips a test of something that Wine fakes or lacks, as a pass there would prove nothing.
func SkipUnderWine(t testing.TB, reason string) {
	t.Helper()
	if UnderWine() {
		t.Skip("needs real Windows: " + reason)
	}
}

// Throwaway skips a test that changes the system (its registry, services, accounts or shares), unless this
// Windows is one that will be discarded. The Wine harness and the Windows workflow say so; nothing else does.
func Throwaway(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "windows" || os.Getenv("NATRON_THROWAWAY_WINDOWS") != "1" {
		t.Skip("changes the system: set NATRON_THROWAWAY_WINDOWS=1 on a Windows host that will be discarded")
	}
}
