package sshkeys

import (
	"path/filepath"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
)

func TestAKeyMayComeWithItsOwnFingerprintOnly(t *testing.T) {
	key := Key{Type: "ssh-rsa", Data: "AAAA"}
	own, err := key.Fingerprint("")
	if err != nil {
		t.Fatal(err)
	}
	h := calltest.New(t, nil).Host
	for fingerprint, accepted := range map[string]bool{own: true, "SHA256:other": false} {
		file, err := OpenKnown(t.Context(), h, "", filepath.Join(t.TempDir(), "known_hosts"))
		if err != nil {
			t.Fatal(err)
		}
		server := Server{Name: "db"}
		_, err = file.Set(t.Context(), h, server, Pin{Key: key.Data, Type: key.Type, Fingerprint: fingerprint})
		if (err == nil) != accepted || (len(file.Find(server)) == 1) != accepted {
			t.Errorf("with %s: %v, and the file has %v", fingerprint, err, file.Find(server))
		}
	}
}
