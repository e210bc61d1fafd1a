package diag

import (
	"fmt"
	"slices"
	"testing"
)

func TestAShortWordIsASlipOnlyIfALetterIsDroppedOrSwapped(t *testing.T) {
	for word, want := range map[string]string{"usr": "user", "cdw": "cwd", "dbb": "db", "dbs": "", "gid": "", "cmd": "", "ui": ""} {
		if got, _ := Nearest(word, slices.Values([]string{"user", "cwd", "uid", "db"})); got != want {
			t.Errorf("%s is taken for %q, want %q", word, got, want)
		}
	}
}

func TestDetailShowsTheLineAndErrorDoesNot(t *testing.T) {
	d := Errorf(Pos{File: &File{Name: "a.sls", Text: "x\r\nkey: secret\r\n"}, Line: 2, Column: 6, Length: 6}, "bad").WithNote("included from top.sls:4").WithHelp("mend it")
	want := "error: bad\n  --> a.sls:2:6\n   |\n 2 | key: secret\n   |      ^^^^^^\n   = included from top.sls:4\n   = help: mend it"
	if d.Detail() != want || d.Error() != "a.sls:2: bad (included from top.sls:4); mend it" {
		t.Errorf("got\n%s\n%s", d.Detail(), d)
	}
	if found := From(fmt.Errorf("outer: %w", List{d, d})); len(found) != 2 {
		t.Errorf("From found %d diagnostics", len(found))
	}
}

func TestNearestFindsSlipsOnly(t *testing.T) {
	known := slices.Values([]string{"mode", "contents", "context", "user", "name"})
	for word, want := range map[string]string{"mdoe": "mode", "content": "contents", "USER": "user", "port": "", "ip": "", "config": ""} {
		if got, _ := Nearest(word, known); got != want {
			t.Errorf("%q gave %q, want %q", word, got, want)
		}
	}
}
