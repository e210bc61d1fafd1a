package manual

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS("../..")) {
		t.Error("broken link:", link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	got := brokenLinks(t, fstest.MapFS{
		"README.md": {Data: []byte("# Top\n[a](docs/a.md#a-hosts-filemanaged) [b](docs/a.md#again-1) [c](docs) [d](#top) [e](https://example.org/x) `[f](code)`")},
		"docs/a.md": {Data: []byte("# A host's `file.managed`\n# Again\n# Again\n![a](gone.png) [b](../README.md#bottom)\n\n| x |\n|---|\n| [c](#top) |")},
	})
	if want := []string{"docs/a.md: #top", "docs/a.md: ../README.md#bottom", "docs/a.md: gone.png"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// brokenLinks lists the links of a folder's Markdown files that name a missing file or heading.
func brokenLinks(t *testing.T, root fs.FS) (broken []string) {
	pages := map[string]page{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata"}, entry.Name()):
			return fs.SkipDir
		case path.Ext(name) != ".md":
			return nil
		}
		source, err := fs.ReadFile(root, name)
		pages[name] = parse(source)
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	for name, p := range pages {
		for _, link := range p.links {
			to, err := url.Parse(link)
			if err == nil && !to.IsAbs() {
				file := name
				if to.Path != "" {
					file = path.Join(path.Dir(name), to.Path)
				}
				if _, err = fs.Stat(root, file); to.Fragment != "" && !pages[file].anchors[to.Fragment] {
					err = fs.ErrNotExist
				}
			}
			if err != nil {
				broken = append(broken, name+": "+link)
			}
		}
	}
	slices.Sort(broken)
	return broken
}

type page struct {
	links   []string
	anchors map[string]bool // As GitHub names headings.
}

func parse(source []byte) page {
	p := page{anchors: map[string]bool{}}
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			title := strings.ToLower(string(node.Lines().Value(source)))
			plain := strings.ReplaceAll(punctuation.ReplaceAllString(title, ""), " ", "-")
			anchor := plain
			for n := 1; p.anchors[anchor]; n++ {
				anchor = fmt.Sprintf("%s-%d", plain, n)
			}
			p.anchors[anchor] = true
		}
		return ast.WalkContinue, nil
	})
	return p
}
