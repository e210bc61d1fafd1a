package sam

import (
	"testing"
	"unsafe"
)

// The offsets are those of lmaccess.h on 64-bit Windows.
func TestAUsersRecordHasTheLayoutOfTheHeader(t *testing.T) {
	var u userInfo4
	got := [...]uintptr{unsafe.Offsetof(u.fullName), unsafe.Offsetof(u.expires), unsafe.Offsetof(u.badLogons), unsafe.Offsetof(u.sid),
		unsafe.Offsetof(u.profile), unsafe.Offsetof(u.passwordExpired)}
	if want := [...]uintptr{64, 104, 128, 152, 168, 184}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
