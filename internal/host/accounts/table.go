package accounts

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
)

// entry is a line of an account database, which has a name and an id.
type entry interface {
	key() (name string, id int)
}

// table holds a database's entries. Where two share a name or id, the first counts, as in libc.
type table[E entry] struct {
	entries []E
	byName  map[string]int
	byID    map[int]int

	indexMembers sync.Once
	byMember     map[string][]Group

	sortIDs sync.Once
	ids     holders
}

func (t *table[E]) holders() holders {
	t.sortIDs.Do(func() {
		t.ids = make(holders, len(t.entries))
		for i, e := range t.entries {
			t.ids[i].name, t.ids[i].id = e.key()
		}
		slices.SortFunc(t.ids, func(a, b holder) int { return cmp.Compare(a.id, b.id) })
	})
	return t.ids
}

// having lists the groups that name a user as a member.
func having(t *table[Group], user string) []Group {
	t.indexMembers.Do(func() {
		t.byMember = map[string][]Group{}
		for _, g := range t.entries {
			for _, member := range g.Members {
				if groups := t.byMember[member]; len(groups) == 0 || groups[len(groups)-1].Name != g.Name {
					t.byMember[member] = append(groups, g)
				}
			}
		}
	})
	return t.byMember[user]
}

func parseTable[E entry](text string, parse func(fields []string) (E, bool)) *table[E] {
	t := &table[E]{byName: map[string]int{}, byID: map[int]int{}}
	for line := range strings.Lines(text) {
		// Lines that start with + or - are NIS rules.
		if line = strings.TrimSpace(line); line == "" || strings.ContainsAny(line[:1], "#+-") {
			continue
		}
		e, ok := parse(strings.Split(line, ":"))
		if !ok {
			continue
		}
		name, id := e.key()
		if _, taken := t.byName[name]; taken {
			continue
		}
		t.byName[name] = len(t.entries)
		if _, taken := t.byID[id]; !taken {
			t.byID[id] = len(t.entries)
		}
		t.entries = append(t.entries, e)
	}
	return t
}

func (t *table[E]) named(name string) (e E, found bool) {
	if i, ok := t.byName[name]; ok {
		return t.entries[i], true
	}
	return e, false
}

func (t *table[E]) numbered(id int) (e E, found bool) {
	if i, ok := t.byID[id]; ok {
		return t.entries[i], true
	}
	return e, false
}

// has takes a name or an id, as getent does.
func (t *table[E]) has(key string) bool {
	_, found := t.named(key)
	if id, err := strconv.Atoi(key); err == nil {
		_, found = t.numbered(id)
	}
	return found
}

// loaded is a table and the version of the file that it came from.
type loaded[E entry] struct {
	sync.Mutex
	info  fs.FileInfo
	table *table[E]
}

// readTable parses an account file once, and again after a program has run or the file has changed.
func readTable[E entry](h host.Reader, path string, parse func([]string) (E, bool)) (*table[E], error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &table[E]{}, nil
	} else if err != nil {
		return nil, err
	}
	l, err := host.Cached(h, func() (*loaded[E], error) { return &loaded[E]{}, nil })
	if err != nil {
		return nil, err
	}
	l.Lock()
	defer l.Unlock()
	if l.info == nil || !os.SameFile(l.info, info) || !l.info.ModTime().Equal(info.ModTime()) || l.info.Size() != info.Size() {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		l.info, l.table = info, parseTable(string(text), parse)
	}
	return l.table, nil
}
