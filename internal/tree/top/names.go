package top

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/tree"
)

// Find gives the file of an SLS name: for a.b, a/b.sls or else a/b/init.sls.
func Find(ctx context.Context, t tree.Tree, sls string) (name string, found bool, err error) {
	stem := strings.ReplaceAll(sls, ".", "/")
	for _, name := range []string{stem + ".sls", stem + "/init.sls"} {
		entry, err := t.Stat(ctx, name)
		if err == nil && !entry.Mode.IsDir() {
			return entry.Name, true, nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", false, err
		}
	}
	return "", false, nil
}

// Advice says what may have been meant by an SLS name that is not among a tree's, or "".
func Advice(sls string, known []string) string {
	dotted := strings.ReplaceAll(strings.TrimSuffix(sls, ".sls"), "/", ".")
	if plain := strings.TrimSuffix(dotted, ".init"); slices.Contains(known, plain) {
		return fmt.Sprintf("write %q, with no .sls", plain)
	}
	return diag.DidYouMean(sls, slices.Values(known))
}

// Names lists every SLS name of a tree, sorted.
func Names(ctx context.Context, t tree.Tree) ([]string, error) { return namesBelow(ctx, t, ".") }

// Expand lists the SLS names that a glob matches, sorted. Any other name gives itself, found or not.
func Expand(ctx context.Context, t tree.Tree, pattern string) ([]string, error) {
	if !glob.IsPattern(pattern) {
		return []string{pattern}, nil
	}
	pattern = strings.ReplaceAll(pattern, "/", ".")
	folder, literal := ".", pattern[:strings.IndexAny(pattern, "*?[")]
	if dot := strings.LastIndexByte(literal, '.'); dot > 0 {
		folder = strings.ReplaceAll(literal[:dot], ".", "/")
	}
	names, err := namesBelow(ctx, t, folder)
	return slices.DeleteFunc(names, func(name string) bool { return !glob.Match(pattern, name) }), err
}

func namesBelow(ctx context.Context, t tree.Tree, folder string) ([]string, error) {
	entries, err := t.List(ctx, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		// No SLS name leads to a path with a dot in it.
		if stem, ok := strings.CutSuffix(entry.Name, ".sls"); ok && !entry.Mode.IsDir() && !strings.Contains(stem, ".") {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
