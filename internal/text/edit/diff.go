// Package edit changes text the ways that the file states do, and describes a change as a diff.
// It touches no file. New lines end as the text's first line does.
package edit

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/secret"
)

// maxDiffed bounds the files that are compared line by line.
const maxDiffed = 4 << 20

// Diff describes a change of content. Every diff that a state or function shows is made here.
// A file that holds a secret shows none, since the old secret is one too.
func Diff(ctx context.Context, secrets *secret.Set, before, after files.Content, show bool) (string, error) {
	if !show {
		return "<show_changes=False>", nil
	}
	if before.Size() > maxDiffed || after.Size() > maxDiffed {
		return "Replace large file", nil
	}
	from, err := before.Read(ctx)
	if err != nil {
		return "", err
	}
	to, err := after.Read(ctx)
	if err != nil {
		return "", err
	}
	if max(secrets.In(string(to)), secrets.In(string(from))) > secret.None {
		return "<not shown: the file holds a secret>", nil
	}
	switch wasText, isText := isPrintable(string(from)), isPrintable(string(to)); {
	case wasText && isText:
		return udiff.Unified("", "", string(from), string(to)), nil
	case wasText:
		return "Replace text file with binary file", nil
	case isText:
		return "Replace binary file with text file", nil
	}
	return "Replace binary file", nil
}

func isPrintable(text string) bool { return !IsBinary(text) && utf8.ValidString(text) }

// IsBinary reports whether the data cannot be edited as lines. Text in a legacy encoding can.
func IsBinary(data string) bool { return strings.ContainsRune(data, 0) }
