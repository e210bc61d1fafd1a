package pyre

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/value"
)

// outcome has the form that testdata/record.py gives.
func outcome(pattern string, flags Flags, replacement, text string) (value.Value, error) {
	re, err := Compile(pattern, flags)
	if err != nil {
		return nil, err
	}
	matches, findErr := re.FindAll(text)
	replaced, _, subErr := re.Sub(replacement, text, 0)
	pieces, splitErr := re.Split(text, 0)
	atStart, matchErr := re.Match(text)
	whole, fullErr := re.FullMatch(text)
	if err := errors.Join(findErr, subErr, splitErr, matchErr, fullErr); err != nil {
		return nil, err
	}
	groups := &value.List{}
	for _, m := range matches {
		groups.Append(value.NewList(append([]value.Value{m.Group(0)}, m.Groups()...)...))
	}
	return value.NewList(groups, replaced, value.ListOf(pieces), atStart != nil, whole != nil), nil
}

func TestAgreesWithPython(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		parsed, err := value.ParseJSON(line)
		if err != nil {
			t.Fatal(err)
		}
		c := parsed.(*value.List).Items
		if got, err := outcome(c[0].(string), Flags(c[1].(int)), c[2].(string), c[3].(string)); !value.Equal(got, c[4]) {
			t.Errorf("%sgot %s, %v", line, value.Repr(got), err)
		}
	}
}

func mustCompile(tb testing.TB, pattern string, flags Flags) *Regexp {
	tb.Helper()
	re, err := Compile(pattern, flags)
	if err != nil {
		tb.Fatal(err)
	}
	return re
}

func TestSubKeepsWhatItDoesNotReplace(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		count         int
		want          string
	}{
		{"a", "aaa", 2, "--a"},
		{"a", "aaa", -1, "aaa"},
		{"b", "\xff\xc3b\xe9é", 0, "\xff\xc3-\xe9é"},
		{"a++a|(?>b*)c", "aaa bbc", 0, "aaa -"},
	} {
		if got, _, err := mustCompile(t, c.pattern, 0).Sub("-", c.text, c.count); got != c.want || err != nil {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}

func TestRunawayMatchStopsAndQuotesNoText(t *testing.T) {
	re, err := compile(`(a+)+$`, 0, 10*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := re.Search(strings.Repeat("a", 64) + "!"); !errors.Is(err, ErrTimeLimit) || strings.Contains(err.Error(), "aaa") {
		t.Errorf("got %v", err)
	}
}

func TestFlagsAreReadAsUsersWriteThem(t *testing.T) {
	if got, err := ParseFlags(value.NewList("ignorecase", "M", 16)); got != IgnoreCase|Multiline|DotAll || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range []value.Value{"MULTILNE", 1, true, value.NewList(nil)} {
		if _, err := ParseFlags(bad); err == nil {
			t.Errorf("%s was accepted", value.Repr(bad))
		}
	}
}

func TestEscapedTextMatchesItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		re, err := Compile(Escape(text), rapid.SampledFrom([]Flags{0, Verbose}).Draw(t, "flags"))
		if err != nil {
			t.Fatal(err)
		}
		if m, err := re.FullMatch(text); m == nil {
			t.Fatalf("no match: %v", err)
		}
	})
}

func TestSearchingLineByLineFindsWhatSearchingTheWholeDoes(t *testing.T) {
	parts := []string{"a", "é", "b*", ".", ".*?", "^", "$", `\A`, `\Z`, `\b`, `\B`, "|", "(?<!a)", "(?<=.)", "(?!.)", "(a|)", `[^\n]`, `[^\s]`, `\w+`}
	rapid.Check(t, func(rt *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 4).Draw(rt, "pattern"), "")
		flags := rapid.SampledFrom([]Flags{0, Multiline, Multiline | IgnoreCase}).Draw(rt, "flags")
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "é", "\xc3", " ", "\n", "\n"})).Draw(rt, "text"), "")
		lines, whole := mustCompile(t, pattern, flags), mustCompile(t, pattern, flags)
		lines.stride, whole.breaks = rapid.IntRange(0, 4).Draw(rt, "stride"), true
		got, _, err := lines.Sub(`<\g<0>>`, text, 0)
		if want, _, _ := whole.Sub(`<\g<0>>`, text, 0); got != want || err != nil || lines.breaks {
			rt.Fatalf("got %q, %v, want %q", got, err, want)
		}
	})
}

func TestALargeTextGetsMoreTime(t *testing.T) {
	if s := newScanner(mustCompile(t, "a", 0), strings.Repeat("b", 2*bytesPerSecond)); s.re.limit != TimeLimit+2*time.Second {
		t.Errorf("the limit is %v", s.re.limit)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?P<a>[^\d-]+?)(?=\b|$)\1{,2}`, `\g<a>\n`, "ab ab")
	f.Fuzz(func(t *testing.T, pattern, replacement, text string) {
		re, err := compile(pattern, 0, 20*time.Millisecond)
		if err != nil {
			return
		}
		if got, _, err := re.Sub(`\g<0>`, text, 0); err == nil && got != text {
			t.Errorf("replacing each match with itself gave %q", got)
		}
		if got, count, err := re.Sub(replacement, text, 0); err == nil && count == 0 && got != text {
			t.Errorf("replacing nothing gave %q", got)
		}
	})
}

func BenchmarkSubInLargeFile(b *testing.B) {
	text := strings.Repeat("# some comment about the setting below\nSetting value\n", 100_000) + "#Port 22\n"
	for _, pattern := range []string{`^#?Port\s+\d+$`, `^.*Port.*$`, `.*Port.*`, `^Setting (\w+)`, `^Absent .*`} {
		re := mustCompile(b, pattern, Multiline)
		b.Run(pattern, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, _, err := re.Sub("x", text, 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
