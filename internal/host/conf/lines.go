package conf

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/text/edit"
)

// Split cuts text into lines without their ends.
func Split(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// Join is the opposite of Split.
func Join(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// Lines reads a file. One that is missing has no lines.
func Lines(h host.Reader, path string) ([]string, error) {
	data, err := files.Read(h, path)
	if files.IsMissing(err) {
		return nil, nil
	}
	return Split(strings.TrimPrefix(string(data), "\ufeff")), err
}

// Edit returns what gives a file the lines that change makes of its present ones, which change may overwrite.
// A link is followed, a missing file is made with its folders, and CRLF line ends are kept.
//
// Terms, if given, promise that change heeds only the lines that have one of them, as Excerpt finds those.
// It may then be tried on an excerpt first, and if it alters that, be called again with all the lines.
func Edit(h host.Reader, path string, change func(lines []string) []string, terms ...string) (Changes, error) {
	path, err := files.Resolve(h, path)
	if err != nil {
		return nil, err
	}
	reading, err := files.ReadText(h, path)
	missing := files.IsMissing(err)
	switch {
	case missing:
		reading = &files.Reading{}
	case err != nil:
		return nil, err
	case edit.IsBinary(reading.Text):
		return nil, fmt.Errorf("cannot edit %s: it is a binary or UTF-16 file", path)
	}
	same := false
	apply := func(text string) (string, error) {
		before := Split(text)
		after := change(slices.Clone(before))
		same = slices.Equal(before, after)
		return Join(after), nil
	}
	excerpt := Excerpt(reading, terms...)
	if strings.HasPrefix(excerpt, "\ufeff") { // From the middle of a file, it is no byte order mark but part of a word.
		excerpt = reading.Text
	}
	text, err := edit.Cleanly(excerpt, apply)
	if !same && len(excerpt) < len(reading.Text) {
		text, err = edit.Cleanly(reading.Text, apply)
	}
	switch {
	case err != nil || same:
		return nil, err
	case missing:
		return Changes{
			files.MkdirAll(filepath.Dir(path), files.Attributes{Mode: new(fs.FileMode(0o755))}),
			files.Put(path, files.Text(text), files.Attributes{Mode: new(fs.FileMode(0o644))}),
		}, nil
	}
	return Changes{files.Put(path, files.Text(text), files.Attributes{})}, nil
}

// Overwrite is Edit for a file that should hold just these lines.
func Overwrite(h host.Reader, path string, lines ...string) (Changes, error) {
	return Edit(h, path, func([]string) []string { return lines })
}

// Replace puts a line in the place of the first that matches, or else at the end, and drops the other matches.
func Replace(lines []string, matches func(string) bool, line string) []string {
	at := slices.IndexFunc(lines, matches)
	if at < 0 {
		return append(lines, line)
	}
	return slices.Insert(slices.DeleteFunc(lines, matches), at, line)
}

// Assignment reads a line such as key = "text" # remark. Any other line has no key.
func Assignment(line string) (key, text string) {
	key, text, found := strings.Cut(line, "=")
	if key, text = strings.TrimSpace(key), strings.TrimSpace(text); !found || strings.IndexAny(key, "#;") == 0 {
		return "", ""
	}
	if strings.IndexAny(text, `"'`) == 0 {
		text, _, _ = strings.Cut(text[1:], text[:1])
		return key, text
	}
	text, _, _ = strings.Cut(strings.ReplaceAll(text, "\t", " "), " #")
	return key, strings.TrimSpace(text)
}

// Variable returns the last text that a file assigns to key, or "".
func Variable(h host.Reader, path, key string) (text string, err error) {
	lines, err := Lines(h, path)
	for _, line := range lines {
		if name, assigned := Assignment(line); name == key {
			text = assigned
		}
	}
	return text, err
}

// Assign makes line the one assignment of its key, unless the last one there has the same words already.
func Assign(lines []string, line string) []string {
	key, want := Assignment(line)
	for _, old := range slices.Backward(lines) {
		if name, has := Assignment(old); name == key && (old == line || SameWords(has, want)) {
			return lines
		} else if name == key {
			break
		}
	}
	return Replace(lines, func(old string) bool { name, _ := Assignment(old); return name == key }, line)
}

// SetVariable is Assign on a file.
func SetVariable(h host.Reader, path, line string) (Changes, error) {
	key, _ := Assignment(line)
	return Edit(h, path, func(lines []string) []string { return Assign(lines, line) }, key)
}

// SameWords reports whether two texts differ only in their spacing.
func SameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
