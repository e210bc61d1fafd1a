// Package diag owns source positions and the diagnostics that point at them.
package diag

import (
	"strconv"
	"strings"
)

// File is a source file as the user wrote it.
type File struct {
	Name string // As users name it: relative to its tree, or a full path outside one.
	Path string // Where it is on this machine, if it is.
	Text string // For excerpts.
}

// Pos is a place in a File. Lines and columns count from 1; 0 means unknown.
type Pos struct {
	File   *File
	Line   int
	Column int
	Length int // Characters to underline.
}

// Locator maps a place in a text to the place where the user wrote it.
// A File maps to itself; a template's output maps back to the template.
type Locator interface {
	Locate(line, column int) Pos
}

// Locate implements Locator.
func (f *File) Locate(line, column int) Pos {
	return Pos{File: f, Line: line, Column: column}
}

// String gives "file:line", or as much of that as is known.
func (p Pos) String() string {
	switch {
	case p.File == nil:
		return ""
	case p.Line == 0:
		return p.File.Name
	}
	return p.File.Name + ":" + strconv.Itoa(p.Line)
}

// Excerpt returns the line that p is on.
func (p Pos) Excerpt() (string, bool) {
	if p.File == nil {
		return "", false
	}
	number := 0
	for line := range strings.Lines(p.File.Text) {
		if number++; number == p.Line {
			return strings.TrimRight(line, "\r\n"), true
		}
	}
	return "", false
}
