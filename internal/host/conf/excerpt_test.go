package conf

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
)

func indexed(text string) *files.Reading {
	r := &files.Reading{Text: text}
	for range scansPerIndex {
		Excerpt(r)
	}
	return r
}

func TestAnExcerptHasEachLineWithATermAndItsContinuation(t *testing.T) {
	r := indexed("\ufeffroot: a,\r\n\tb\r\nroots: c\n::1 Web#x\n::2 db\n|1|salt=|hash= key\nlast=web")
	for term, want := range map[string]string{
		"root": "\ufeffroot: a,\r\n\tb\r\n", "b": "\ufeffroot: a,\r\n\tb\r\n", "WEB": "::1 Web#x\nlast=web", "::2": "::2 db\n",
		"|1|": "::1 Web#x\n|1|salt=|hash= key\n", "absent": "", "::": r.Text,
	} {
		if got := Excerpt(r, term); got != want {
			t.Errorf("%q gives %q, want %q", term, got, want)
		}
	}
}

func TestAnAssignmentChangesAnExcerptOnlyIfItChangesTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([ #]?[abA:]{1,2} ?= ?[1ab]\r?\n){0,8}`).Draw(t, "text")
		line := rapid.StringMatching(`[ab:]{1,2}=[1a]`).Draw(t, "line")
		key, _ := Assignment(line)
		same := func(text string) bool { return slices.Equal(Assign(Split(text), line), Split(text)) }
		if excerpt := Excerpt(indexed(text), key); same(excerpt) != same(text) {
			t.Fatalf("the excerpt is %q", excerpt)
		}
	})
}

func TestEditsThatChangeNothingSeeOnlyTheirLinesButMissNoChange(t *testing.T) {
	const keys = 1000
	h, path, text := host.New(host.Platform{}, nil), filepath.Join(t.TempDir(), "settings"), ""
	for i := range keys {
		text += fmt.Sprintf("key%d = 1\n", i)
	}
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	seen := 0
	plan := func(i int) Changes {
		changes, err := Edit(h.Reader, path, func(lines []string) []string {
			seen += len(lines)
			return Assign(lines, fmt.Sprintf("key%d = 1", i))
		}, fmt.Sprint("key", i))
		if err != nil {
			t.Fatal(err)
		}
		return changes
	}
	write(text)
	for i := range keys {
		if len(plan(i)) > 0 {
			t.Fatalf("key %d would change", i)
		}
	}
	if seen > (scansPerIndex+1)*keys {
		t.Errorf("%d edits saw %d lines", keys, seen)
	}
	last := fmt.Sprintf("key%d = 1\n", keys-1)
	for _, edited := range []string{strings.Replace(text, last, strings.Replace(last, "= 1", "= 2", 1), 1), strings.TrimSuffix(text, last)} {
		write(edited)
		for i := range scansPerIndex { // So that the next is tried on an excerpt.
			plan(i)
		}
		if err := plan(keys-1).Apply(t.Context(), h); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(path); string(got) != text || len(plan(keys-1)) > 0 {
			t.Errorf("after another program's edit the file ends in %q", got[len(got)-30:])
		}
	}
}

func TestAMarkInTheMiddleOfAFileSpoilsItsLineForEveryEdit(t *testing.T) {
	h, path := host.New(host.Platform{}, nil), filepath.Join(t.TempDir(), "settings")
	if err := os.WriteFile(path, []byte(strings.Repeat("other=1\n", 1000)+"\ufeffkey=1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for i := range 2 * scansPerIndex {
		if changes, err := SetVariable(h.Reader, path, "key=1"); err != nil || len(changes) == 0 {
			t.Errorf("edit %d takes the key as set: %v", i, err)
		}
	}
}
