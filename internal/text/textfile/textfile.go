// Package textfile reads the files that users write, however their editor saved them.
package textfile

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/natron-cm/natron/internal/diag"
)

// Clean is Decode, with every line ending in LF.
func Clean(name string, data []byte) (string, error) {
	text, err := Decode(name, data)
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), err
}

// Decode returns a file's text. It is UTF-8, unless a byte order mark says UTF-16.
func Decode(name string, data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return string(data), nil
	}
	pos := diag.Pos{File: &diag.File{Name: name}}
	for line := range bytes.Lines(data) {
		if pos.Line++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			break
		}
	}
	return "", diag.Errorf(pos, "the file is not UTF-8 text: it may be Windows-1252, or UTF-16 without a byte order mark").
		WithHelp("save it as UTF-8")
}
