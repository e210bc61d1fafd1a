package slsutil

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// Banner returns a comment block which warns that a file is managed. Its default words are
// Salt's, so that files which Salt wrote stay unchanged.
type Banner struct {
	Width      int     `arg:"width" default:"72"`                                         // Of the block, in characters.
	Comment    string  `arg:"commentchar" default:"#"`                                    // What starts and ends each line.
	Border     string  `arg:"borderchar" default:"#"`                                     // The character of the top and bottom lines.
	BlockStart *string `arg:"blockstart"`                                                 // A line to put before the block, such as /*.
	BlockEnd   *string `arg:"blockend"`                                                   // A line to put after it.
	Title      string  `arg:"title" default:"THIS FILE IS MANAGED BY SALT - DO NOT EDIT"` // The centred heading.
	// The paragraph below the heading.
	Text    string `arg:"text" default:"The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning."`
	Newline bool   `arg:"newline"` // End with a newline.
}

func width(text string) int { return utf8.RuneCountInString(text) }

func spaces(count int) string { return strings.Repeat(" ", max(count, 0)) }

// Call implements call.Query.
func (f Banner) Call(context.Context, *call.Scope) (value.Value, error) {
	const widest = 10_000
	left, right := strings.TrimRight(f.Comment, " \t")+" ", " "+strings.TrimSpace(f.Comment)
	room := f.Width - width(left) - width(right)
	if room <= 0 || f.Width > widest {
		return nil, fmt.Errorf("a banner's width must be from %d to %d", f.Width-room+1, widest)
	}
	_, size := utf8.DecodeRuneInString(f.Border)
	border := f.Comment + strings.Repeat(f.Border[:size], room+2) + right[1:]
	blank := f.Comment + spaces(f.Width-2*width(f.Comment)) + f.Comment
	var lines []string
	if f.BlockStart != nil {
		lines = append(lines, *f.BlockStart)
	}
	lines = append(lines, border, blank)
	for _, line := range wrap(f.Title, room) {
		spare := room - width(line)
		before := spare/2 + spare&room&1 // As Python centres.
		lines = append(lines, left+spaces(before)+line+spaces(spare-before)+right)
	}
	lines = append(lines, blank)
	for _, line := range wrap(f.Text, room) {
		lines = append(lines, left+line+spaces(room-width(line))+right)
	}
	if lines = append(lines, border); f.BlockEnd != nil {
		lines = append(lines, *f.BlockEnd)
	}
	if f.Newline {
		lines = append(lines, "")
	}
	return strings.Join(lines, "\n"), nil
}

// A line can break at spaces, and after a hyphen between words.
var chunk = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` +|[^ ]*?\pL\pL-\b|[^ ]+`) })

func wrap(text string, room int) (lines []string) {
	line := ""
	flush := func() {
		if line = strings.TrimRight(line, " "); line != "" {
			lines = append(lines, line)
		}
		line = ""
	}
	for _, piece := range chunk().FindAllString(strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(text), -1) {
		letters := []rune(piece)
		for len(letters) > room { // A word longer than a line fills this one first.
			fitting := max(room-width(line), 0)
			line, letters = line+string(letters[:fitting]), letters[fitting:]
			flush()
		}
		if width(line)+len(letters) > room {
			flush()
		}
		if line != "" || lines == nil || letters[0] != ' ' {
			line += string(letters)
		}
	}
	flush()
	return lines
}
