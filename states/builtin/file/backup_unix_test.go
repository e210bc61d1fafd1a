//go:build unix

package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/natron-cm/natron/states/statetest"
)

func TestWhoOwnsTheBackupOfAnEdit(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("giving a file away needs root")
	}
	for state, want := range map[string]string{
		"file.comment: [regex: a]":                                   "0:0 -rwxr-x---",
		"file.replace: [pattern: a, repl: b]":                        "0:0 -rwxr-x---",
		"file.blockreplace: [content: b, append_if_not_found: True]": "7:8 urwxr-x---",
	} {
		h := statetest.New(t, nil, Types())
		path := h.Work + "/f"
		if err := errors.Join(os.WriteFile(path, []byte("a\n"), 0o600), os.Chown(path, 7, 8), os.Chmod(path, 0o750|fs.ModeSetuid)); err != nil {
			t.Fatal(err)
		}
		h.Conform("'@WORK@/f': {" + state + "}")
		info, err := os.Stat(path + ".bak")
		if err != nil {
			t.Fatal(err)
		}
		raw := info.Sys().(*syscall.Stat_t)
		if got := fmt.Sprintf("%d:%d %v", raw.Uid, raw.Gid, info.Mode()); got != want {
			t.Errorf("%s left %s, want %s", state, got, want)
		}
	}
}
