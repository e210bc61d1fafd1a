package edit

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/text/pyre"
)

type change = func(string) (string, error)

func line(l Line, content string) change {
	l.Content, l.Indent = &content, true
	return l.Apply
}

func keyValues(k KeyValues, key, value string) change {
	return func(text string) (string, error) { return k.Apply(text, []Pair{{key, value}}) }
}

func remark(do func(text, pattern, mark string) (string, error), pattern string) change {
	return func(text string) (string, error) { return do(text, pattern, "#") }
}

func setOption(section, key, value string) change {
	return func(text string) (string, error) {
		ini := ParseINI(text, "=")
		ini.Set(section, key, value)
		return ini.String(), nil
	}
}

type example struct {
	change        change
	before, after string
}

func examples() map[string]example {
	appending := Fallback{Append: true}
	return map[string]example{
		"replace at line ends":        {Replacement{Pattern: `^a=.*$`, With: "a=2", Flags: pyre.Multiline}.Apply, "a=1\nb=1\n", "a=2\nb=1\n"},
		"replace in legacy text":      {Replacement{Pattern: `1`, With: "2"}.Apply, "caf\xe9=1\n", "caf\xe9=2\n"},
		"replace adds once":           {Replacement{Pattern: `^x`, With: "y", Fallback: appending}.Apply, "a\n", "a\ny\n"},
		"ensure indents":              {line(Line{Mode: "ensure", After: "a"}, "b"), "  a\nc\n", "  a\n  b\nc\n"},
		"ensure matching its anchor":  {line(Line{Mode: "ensure", After: "^port"}, "port 2"), "port 1\n", "port 1\nport 2\n"},
		"ensure between":              {line(Line{Mode: "ensure", After: "a", Before: "c"}, "b"), "a\nx\nc\n", "a\nb\nc\n"},
		"insert at the end":           {line(Line{Mode: "insert", Location: "end"}, "z"), "a\n", "a\nz\n"},
		"insert two lines":            {line(Line{Mode: "insert", Before: "c"}, "x\ny"), "c\n", "x\ny\nc\n"},
		"delete every match":          {line(Line{Mode: "delete", Match: "^j"}, ""), "j1\na\nj2\n", "a\n"},
		"delete plain text":           {line(Line{Mode: "delete"}, "f(*"), "f(*\na\n", "a\n"},
		"end marker holds the start":  {Block{Start: "# X", End: "# X end", Content: "new"}.Apply, "# X\nold\n# X end\n", "# X\nnew\n# X end\n"},
		"block after a match":         {Block{Start: "<", End: ">", Content: "n\n", After: "^a"}.Apply, "a\nb\n", "a\n<\nn\n>\nb\n"},
		"comment only once":           {remark(Comment, ".*x"), "#x\nax\n", "#x\n#ax\n"},
		"uncomment an indented mark":  {remark(Uncomment, "^x"), "  #x\n", "  x\n"},
		"keyvalue drops repeats":      {keyValues(KeyValues{Separator: "=", Count: 1}, "a", "3"), "a=1\nab=1\na=2\n", "a=3\nab=1\n"},
		"keyvalue adds with count -1": {keyValues(KeyValues{Separator: "=", Count: -1, Fallback: appending}, "b", "1"), "a=1\n", "a=1\nb=1\n"},
		"ini keeps repeated keys":     {setOption("s", "k", "2"), "[s]\next=a\next=b\n#k=1\n[t]\n\tx=1\n", "[s]\next = a\next = b\nk = 2\n\n[t]\n\tx = 1\n"},
	}
}

func TestEditsAreRightAndSettleWhateverTheLineEnds(t *testing.T) {
	saved := map[string]func(string) string{
		"clean": func(text string) string { return text },
		"CRLF":  func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":   func(text string) string { return byteOrderMark + text },
	}
	for name, e := range examples() {
		for form, as := range saved {
			for _, before := range []string{e.before, e.after} {
				if got, err := Cleanly(as(before), e.change); err != nil || got != as(e.after) {
					t.Errorf("%s, %s: %q became %q (%v), want %q", name, form, before, got, err, as(e.after))
				}
			}
		}
	}
}

func TestASecondEditChangesNothing(t *testing.T) {
	words := []string{"a", "  a", "c", "x", "#x", "a=1", "b=2", "[s]", "k=1", "<", ">", "# X", "# X end", "port 1", "j", ""}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 6).Draw(t, "lines"), "\n")
		for name, e := range examples() {
			if once, err := e.change(text); err == nil {
				if twice, err := e.change(once); err != nil || twice != once {
					t.Fatalf("%s: %q became %q and then %q (%v)", name, text, once, twice, err)
				}
			}
		}
	})
}

func TestHasWordsGoesByWholeLines(t *testing.T) {
	for chunk, want := range map[string]bool{"a = 1": true, "a = 1\nb": true, "a": false, "1": false, "b\nc": false} {
		if HasWords("x\n  a=1 \r\nb", chunk) != want {
			t.Errorf("%q: want %v", chunk, want)
		}
	}
}

func TestEncodeTakesPythonsNames(t *testing.T) {
	for name, want := range map[string]string{"latin-1": "\xe9?", "cp1252": "\xe9\x80", "UTF-16": "\xff\xfe\xe9\x00\xac\x20", "ascii": "??", "iso-8859-15": "\xe9\xa4"} {
		if got, err := Encode("é€", name, "replace"); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if _, err := Encode("€", "latin1", "strict"); err == nil {
		t.Error("a character was lost without an error")
	}
}

func TestAnEditTriedOnAFewLinesGivesWhatItDoesOnAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([ #]?[abA]{1,2}=[12]?\r?\n){0,6}(a=1)?`).Draw(t, "text")
		key, word := rapid.StringMatching(`[ab]{1,2}`).Draw(t, "key"), rapid.StringMatching(`[12]`).Draw(t, "value")
		k := KeyValues{Separator: "=", Count: rapid.IntRange(-1, 2).Draw(t, "count"), Uncomment: rapid.StringMatching(`#?`).Draw(t, "uncomment")}
		k.Append = rapid.Bool().Draw(t, "append")
		got, _ := k.Apply(text, []Pair{{key, word}})
		if want, _ := k.apply(text, []Pair{{key, word}}); got != want {
			t.Fatalf("keyvalue gave %q, want %q", got, want)
		}
		l := Line{
			Content: new(key + "=" + word), Match: rapid.StringMatching(`(\^?[ab]=?(\|b|\?|1\$)?)?`).Draw(t, "match"),
			Mode: rapid.SampledFrom([]string{"delete", "replace"}).Draw(t, "mode"), Indent: true,
		}
		got, _ = l.Apply(text)
		if want, _ := l.apply(text); got != want {
			t.Fatalf("line gave %q, want %q", got, want)
		}
	})
}
