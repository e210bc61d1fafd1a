package snapshot

import (
	"context"
	"hash/crc32"
	"io/fs"
	"sort"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/transport/wire"
)

// A Manifest is served in pages, so that what a host fetches and holds follows what it uses, and not the size of the tree.
// A page has at least pageFiles files, and then ends by its names alone, so an edit leaves the other pages as they were.
const pageFiles = 256

// index is the contents that a Snapshot's Sum names.
type index struct {
	Head  Manifest `cbor:"1,keyasint"`           // The first page, which is all of a small tree.
	Pages []File   `cbor:"2,keyasint,omitempty"` // Each has the name of its first file.
}

// paginate stores each page but the first, and then the index, which it returns.
func paginate(m Manifest, store func(encoded []byte) (tree.Sum, error)) (File, error) {
	var whole index
	stored := func(name string, encoded []byte, err error) (File, error) {
		f := File{Name: name, Size: int64(len(encoded))}
		if err == nil {
			f.Sum, err = store(encoded)
		}
		return f, err
	}
	whole.Head, m = cutPage(m)
	for len(m) > 0 {
		var page Manifest
		page, m = cutPage(m)
		encoded, err := wire.Marshal(page)
		f, err := stored(page[0].Name, encoded, err)
		if err != nil {
			return f, err
		}
		whole.Pages = append(whole.Pages, f)
	}
	encoded, err := wire.Marshal(whole)
	return stored("", encoded, err)
}

func cutPage(m Manifest) (page, rest Manifest) {
	end := min(len(m), pageFiles)
	for end < len(m) && crc32.ChecksumIEEE([]byte(m[end].Name))%pageFiles != 0 {
		end++
	}
	return m[:end], m[end:]
}

// Catalog is the pages of one snapshot that have been read so far. It is safe for concurrent use.
type Catalog struct {
	index index
	pages sync.Map // From tree.Sum to Manifest.
}

// ParseCatalog decodes the contents that a Snapshot's Sum names. It takes the unchanged pages from an earlier one, if given.
func ParseCatalog(data []byte, earlier *Catalog) (*Catalog, error) {
	parsed, err := wire.Unmarshal[index](data)
	c := &Catalog{index: parsed}
	for i := 0; earlier != nil && i < len(parsed.Pages); i++ {
		if page, ok := earlier.pages.Load(parsed.Pages[i].Sum); ok {
			c.pages.Store(parsed.Pages[i].Sum, page)
		}
	}
	return c, err
}

// Reader looks names up in a Catalog, and fetches the pages that it lacks.
type Reader struct {
	*Catalog
	Fetch func(context.Context, File) ([]byte, error)
}

// number says which page has a name, or would have it. The head is 0.
func (r Reader) number(name string) int {
	return sort.Search(len(r.index.Pages), func(i int) bool { return r.index.Pages[i].Name > name })
}

func (r Reader) page(ctx context.Context, number int) (Manifest, error) {
	if number == 0 {
		return r.index.Head, nil
	}
	f := r.index.Pages[number-1]
	if page, ok := r.pages.Load(f.Sum); ok {
		return page.(Manifest), nil
	}
	data, err := r.Fetch(ctx, f)
	if err != nil {
		return nil, err
	}
	page, err := wire.Unmarshal[Manifest](data)
	if err == nil {
		r.pages.Store(f.Sum, page)
	}
	return page, err
}

// Around returns the page that has a clean name, or would have it.
func (r Reader) Around(ctx context.Context, name string) (Manifest, error) {
	return r.page(ctx, r.number(name))
}

// Find looks a name up.
func (r Reader) Find(ctx context.Context, name string) (File, error) {
	name, err := tree.CleanName(name)
	if err != nil {
		return File{}, err
	}
	if name == "." {
		return File{Name: name, Mode: fs.ModeDir | 0o755}, nil
	}
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		page, err := r.Around(ctx, name[:end])
		if err != nil {
			return File{}, err
		}
		i, found := page.Search(name[:end])
		switch {
		case !found:
		case page[i].Problem != "":
			return File{}, page[i].problem()
		case end == len(name):
			return page[i], nil
		default:
			return File{}, tree.NotFound(name)
		}
	}
	return File{}, tree.NotFound(name)
}

// List does the work of tree.Tree's List. It fails if the master could not read a folder,
// since a caller may remove whatever is not listed.
func (r Reader) List(ctx context.Context, dir string) (entries []tree.Entry, err error) {
	top, err := r.Find(ctx, dir)
	if err != nil {
		return nil, err
	}
	first, last := 0, len(r.index.Pages)
	if from, to := namesBelow(top.Name); top.Name != "." {
		first, last = r.number(from), r.number(to)
	}
	for number := first; number <= last; number++ {
		page, err := r.page(ctx, number)
		if err != nil {
			return nil, err
		}
		for _, f := range page.Below(top.Name) {
			switch {
			case f.Private:
			case f.Problem != "" && f.Mode.IsDir():
				return nil, f.problem()
			default:
				entries = append(entries, f.Entry())
			}
		}
	}
	return entries, nil
}
