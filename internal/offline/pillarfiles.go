package offline

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/natron-cm/natron/internal/tree"
)

// looseFiles is a pillar tree whose top file gives every host some files from anywhere, such as pillar.example.
type looseFiles struct {
	folders // What the files import from.
	texts   map[string][]byte
	paths   map[string]string
}

type folders = tree.Tree

func withFiles(ctx context.Context, trees tree.Environments, paths []string) (tree.Environments, error) {
	if len(trees.Names()) == 0 {
		trees = tree.Local([]tree.Root{{Environment: "base"}})
	}
	base, err := trees.Tree(ctx, "base")
	if err != nil {
		return nil, err
	}
	l := &looseFiles{base, map[string][]byte{"top.sls": []byte("base:\n  '*':\n")}, map[string]string{"top.sls": ""}}
	for i, path := range paths {
		sls := fmt.Sprintf("given%d", i+1)
		if l.texts[sls+".sls"], err = os.ReadFile(path); err != nil {
			return nil, err
		}
		l.paths[sls+".sls"], l.texts["top.sls"] = path, fmt.Appendf(l.texts["top.sls"], "    - %s\n", sls)
	}
	return l, nil
}

func (l *looseFiles) Names() []string { return []string{"base"} }

func (l *looseFiles) Tree(context.Context, string) (tree.Tree, error) { return l, nil }

func (l *looseFiles) Stat(ctx context.Context, name string) (tree.Entry, error) {
	if text, ok := l.texts[name]; ok {
		return tree.Entry{Name: name, Size: int64(len(text))}, nil
	}
	return l.folders.Stat(ctx, name)
}

func (l *looseFiles) Read(ctx context.Context, name string) ([]byte, error) {
	if text, ok := l.texts[name]; ok {
		return text, nil
	}
	return l.folders.Read(ctx, name)
}

func (l *looseFiles) Path(name string) string {
	if path, ok := l.paths[name]; ok {
		return path
	}
	return l.folders.Path(name)
}

// anyKey is among a file's keys if its text does not tell them all.
const anyKey = "*"

// listPillarKeys gives, by path, the top-level keys that each pillar file seems to set.
func (s *Site) listPillarKeys(ctx context.Context) map[string][]string {
	key := regexp.MustCompile(`(?m)^(?:['"]?(\w[\w.:/-]*)['"]?[ \t]*(?::(?:\s|$)|$)|\{\{)`)
	keys := map[string][]string{}
	files, _ := Files(ctx, s.Pillar, ".") // What cannot be listed fails the compilation too.
	for _, f := range files {
		if !strings.HasSuffix(f.Name, ".sls") || f.Name == "top.sls" {
			continue
		}
		path := f.Tree.Path(f.Name)
		for _, found := range key.FindAllStringSubmatch(f.Text(ctx), -1) {
			if found[1] == "" || found[1] == "include" {
				found[1] = anyKey
			}
			keys[path] = append(keys[path], strings.TrimSuffix(found[1], ":"))
		}
	}
	return keys
}
