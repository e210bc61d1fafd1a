package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/tree"
)

func TestPagesAnswerAsTheWholeManifestDoes(t *testing.T) {
	folders := []string{"a", "a.b", "a/a", "a0", "b", "é"}
	rapid.Check(t, func(r *rapid.T) {
		var whole Manifest
		for _, folder := range folders {
			whole = append(whole, File{Name: folder, Mode: fs.ModeDir})
			for i := range rapid.IntRange(0, 3*pageFiles).Draw(r, "files") {
				whole = append(whole, File{Name: fmt.Sprint(folder, "/", i)})
			}
		}
		slices.SortFunc(whole, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
		stored := map[tree.Sum][]byte{}
		top, err := paginate(whole, func(encoded []byte) (tree.Sum, error) {
			stored[sha256.Sum256(encoded)] = encoded
			return sha256.Sum256(encoded), nil
		})
		must(r, err)
		catalog, err := ParseCatalog(stored[top.Sum], nil)
		must(r, err)
		paged := Reader{catalog, func(_ context.Context, f File) ([]byte, error) { return stored[f.Sum], nil }}
		for _, want := range whole {
			if got, err := paged.Find(t.Context(), want.Name); got != want {
				r.Fatalf("got %v (%v), want %v", got, err, want)
			}
		}
		for _, folder := range append(folders, ".") {
			got, err := paged.List(t.Context(), folder)
			if !slices.EqualFunc(got, whole.Below(folder), func(e tree.Entry, f File) bool { return e == f.Entry() }) {
				r.Fatalf("%s has %d entries (%v), want %d", folder, len(got), err, len(whole.Below(folder)))
			}
			if _, err := paged.Find(t.Context(), folder+"/5x"); !errors.Is(err, fs.ErrNotExist) {
				r.Fatalf("a missing file gave %v", err)
			}
		}
	})
}

type failer interface{ Fatal(...any) }

func must(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}
