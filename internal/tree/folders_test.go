package tree_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/tree"
)

func TestFoldersOverlayAndStayInside(t *testing.T) {
	top := t.TempDir()
	calltest.WriteFiles(t, top, map[string]string{"one/d/a": "over", "two/d/a": "under", "two/d/b": "b", "two/.git/x": "", "outside": "x"})
	if err := os.Symlink("..", filepath.Join(top, "one/d/loop")); err != nil {
		t.Skip("cannot make links:", err)
	}
	files, _ := tree.Local([]tree.Root{{Environment: "base", Folders: []string{top + "/one", top + "/two"}}}).Tree(t.Context(), "base")
	if data, err := files.Read(t.Context(), "/d//a"); string(data) != "over" {
		t.Errorf("read %q, %v", data, err)
	}
	entries, err := files.List(t.Context(), ".")
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	if !slices.Equal(names, []string{"d", "d/a", "d/b", "d/loop"}) {
		t.Errorf("listed %v, %v", names, err)
	}
	for name, want := range map[string]error{"../outside": fs.ErrPermission, "d/../../outside": fs.ErrPermission, "d/a/b": fs.ErrNotExist} {
		if _, err := files.Read(t.Context(), name); !errors.Is(err, want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
