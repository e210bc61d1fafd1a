package syspath

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAFolderIsFoundUnderEverySpelling(t *testing.T) {
	p := Path{split(`"C:\a;b";;%Root%\Bin\;50%;x"y;D:`), map[string]string{"ROOT": `C:\Окна`}}
	for folder, want := range map[string]int{`c:\A;B`: 0, `c:/окна/bin`: 1, `%ROOT%\bin`: 1, "50%": 2, `x"y`: 3, `d:\`: 4, `C:\a`: -1, "%None%": -1} {
		if got := p.Index(folder); got != want {
			t.Errorf("%s is at %d, want %d", folder, got, want)
		}
	}
}

func TestAddingAFolderKeepsTheOthersAndSettles(t *testing.T) {
	folder := rapid.SampledFrom([]string{`C:\a`, `c:\A\`, `C:\b`, `%x%`, `D:\`, `D:\д`})
	rapid.Check(t, func(t *rapid.T) {
		p, added := Path{Folders: rapid.SliceOf(folder).Draw(t, "path")}, folder.Draw(t, "folder")
		index := rapid.Ptr(rapid.IntRange(-9, 9), true).Draw(t, "index")
		once, err := p.With(added, index)
		twice, _ := once.With(added, index)
		if err != nil || once.Index(added) < 0 || !slices.Equal(once.Folders, twice.Folders) || !slices.Equal(once.Without(added).Folders, p.Without(added).Folders) {
			t.Fatalf("%q, then %q, then %q; error %v", p.Folders, once.Folders, twice.Folders, err)
		}
	})
}
