package textfile

import (
	"strings"
	"testing"
)

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	for _, saved := range []string{"é\nb\n", "é\r\nb\r\n", "é\rb\r", "\xef\xbb\xbfé\nb\n", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\n\x00", "\xfe\xff\x00\xe9\x00\n\x00b\x00\n"} {
		if text, err := Clean("f", []byte(saved)); text != "é\nb\n" || err != nil {
			t.Errorf("%q gave %q, %v", saved, text, err)
		}
	}
}

func TestAnotherEncodingIsRefusedAtItsLine(t *testing.T) {
	for _, saved := range []string{"a\ncaf\xe9\n", "a\nb\x00"} {
		if _, err := Clean("f.sls", []byte(saved)); err == nil || !strings.HasPrefix(err.Error(), "f.sls:2: the file is not UTF-8") {
			t.Errorf("%q gave %v", saved, err)
		}
	}
}
