package shares

import (
	"testing"
	"unsafe"
)

// The offsets are those of lmshare.h on 64-bit Windows.
func TestASharesRecordHasTheLayoutOfTheHeader(t *testing.T) {
	var s info502
	got := [...]uintptr{unsafe.Offsetof(s.maxUses), unsafe.Offsetof(s.path), unsafe.Offsetof(s.descriptor), unsafe.Offsetof(info1501{}.descriptor)}
	if want := [...]uintptr{28, 40, 64, 8}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
