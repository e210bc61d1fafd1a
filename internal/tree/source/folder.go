package source

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/tree"
)

// Folder is a folder of the tree.
type Folder struct {
	Tree    tree.Tree
	Saltenv string
	Name    string
}

// FindFolder finds the folder that a salt:// URL names.
func FindFolder(ctx context.Context, s *call.Scope, url string) (f Folder, err error) {
	name, saltenv, ok := tree.ParseURL(url)
	if !ok {
		return f, fmt.Errorf("invalid source %s: it must be a salt:// URL", url)
	}
	f.Saltenv = cmp.Or(saltenv, s.Saltenv)
	if f.Tree, err = s.Tree(ctx, f.Saltenv); err != nil {
		return f, err
	}
	entry, err := f.Tree.Stat(ctx, name)
	if err == nil && !entry.Mode.IsDir() {
		err = notInTree{url, f.Saltenv}
	}
	f.Name = entry.Name
	return f, err
}

// Relative returns the name within the folder of an entry below it.
func (f Folder) Relative(e tree.Entry) string { return strings.TrimPrefix(e.Name, f.Name+"/") }
