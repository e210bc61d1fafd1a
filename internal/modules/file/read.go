package file

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

func (f Subject) content(ctx context.Context, s *call.Scope) (files.Content, error) {
	path, err := f.expanded(ctx, s)
	if err != nil {
		return files.Content{}, err
	}
	content, _, err := files.Open(s.Host, path)
	return content, err
}

func (f Subject) text(ctx context.Context, s *call.Scope) (string, error) {
	content, err := f.content(ctx, s)
	if err != nil {
		return "", err
	}
	data, err := content.Read(ctx)
	return string(data), err
}

// Read returns a file's content.
type Read struct {
	Subject
	Binary bool `arg:"binary"` // Return bytes, and not text.
}

// Call implements call.Query.
func (f Read) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	text, err := f.text(ctx, s)
	if f.Binary {
		return value.Bytes(text), err
	}
	return text, err
}

// GetHash returns a file's hash.
type GetHash struct {
	Subject
	Form string   `arg:"form" default:"sha256"` // md5, sha1, sha224, sha256, sha384 or sha512.
	_    struct{} `inert:"chunk_size"`
}

// Call implements call.Query.
func (f GetHash) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	content, err := f.content(ctx, s)
	if err != nil {
		return nil, err
	}
	hash, err := source.HashOf(ctx, f.Form, content)
	return hash.Digest, err
}

// CheckHash reports whether a file has a hash.
type CheckHash struct {
	Subject
	FileHash string `arg:"file_hash,required"` // A digest, or type=digest.
}

// Call implements call.Query.
func (f CheckHash) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	want, ok := source.ParseHash(strings.Replace(f.FileHash, ":", "=", 1))
	if !ok {
		return nil, fmt.Errorf("%s is not a digest, or type=digest", f.FileHash)
	}
	have, err := GetHash{Subject: f.Subject, Form: want.Type}.Call(ctx, s)
	return have == want.Digest, err
}

// Search reports whether a regular expression is found in a file.
type Search struct {
	Subject
	Pattern         string      `arg:"pattern,required"`          // A regular expression, in Python's syntax.
	Flags           value.Value `arg:"flags" default:"MULTILINE"` // Python's flags: a list of names, or a number.
	IgnoreIfMissing bool        `arg:"ignore_if_missing"`         // Answer False for a missing file.
	Multiline       bool        `arg:"multiline"`                 // Add MULTILINE to the flags.
	_               struct{}    `inert:"bufsize"`
}

// Call implements call.Query.
func (f Search) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	flags, err := pyre.ParseFlags(f.Flags)
	if err != nil {
		return nil, err
	}
	if f.Multiline {
		flags |= pyre.Multiline
	}
	text, err := f.text(ctx, s)
	if f.IgnoreIfMissing && files.IsMissing(err) {
		return false, nil
	} else if err != nil {
		return nil, err
	}
	return anyMatches(f.Pattern, flags, text)
}

func anyMatches(pattern string, flags pyre.Flags, texts ...string) (value.Value, error) {
	re, err := pyre.Compile(pattern, flags)
	for i := 0; err == nil && i < len(texts); i++ {
		var m *pyre.Match
		if m, err = re.Search(texts[i]); m != nil {
			return true, nil
		}
	}
	return false, err
}

// Contains reports whether a text is found in a file. A missing file has none.
type Contains struct {
	Subject
	Text string `arg:"text,required"` // The text.
}

// Call implements call.Query.
func (f Contains) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	text, err := f.text(ctx, s)
	if files.IsMissing(err) {
		return false, nil
	}
	return strings.Contains(text, strings.TrimSpace(f.Text)), err
}

// ContainsRegex reports whether a regular expression is found in a line of a file. A missing file has none.
type ContainsRegex struct {
	Subject
	Regex string `arg:"regex,required"` // A regular expression, in Python's syntax.
	Lchar string `arg:"lchar"`          // Characters to take from the start of each line first.
}

// Call implements call.Query.
func (f ContainsRegex) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	text, err := f.text(ctx, s)
	if err != nil && !files.IsMissing(err) {
		return nil, err
	}
	lines := edit.SplitLines(text)
	for i, line := range lines {
		lines[i] = strings.TrimLeft(line, f.Lchar)
	}
	return anyMatches(f.Regex, 0, lines...)
}

// Grep runs grep on a file, and returns its output and exit code.
type Grep struct {
	Subject
	Pattern string   `arg:"pattern,required"` // grep's pattern.
	Options []string `arg:"*"`                // grep's options, such as -i.
}

// Call implements call.Query.
func (f Grep) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	path, err := f.expanded(ctx, s)
	if err != nil {
		return nil, err
	}
	options := strings.Fields(strings.Join(f.Options, " "))
	r, err := s.Host.Query(ctx, command.Spec{Argv: slices.Concat([]string{"grep"}, options, []string{"-e", f.Pattern, "--", path})})
	return value.MapOf("pid", r.PID, "retcode", r.Code, "stdout", strings.TrimRight(r.Stdout, "\n"), "stderr", strings.TrimRight(r.Stderr, "\n")), err
}

// GetDiff returns the difference between two files, which may be URLs.
type GetDiff struct {
	File1       string `arg:"file1,required"`              // The old file.
	File2       string `arg:"file2,required"`              // The new file.
	ShowChanges bool   `arg:"show_changes" default:"true"` // If False, say only that they differ.
}

// Call implements call.Query.
func (f GetDiff) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	var contents [2]files.Content
	var sums [2]files.Sum
	for i, url := range []string{f.File1, f.File2} {
		var err error
		if contents[i], err = source.Fetch(ctx, s, source.Spec{Source: url, SkipVerify: true}); err != nil {
			return nil, err
		}
		if sums[i], err = contents[i].Sum(ctx); err != nil {
			return nil, err
		}
	}
	if sums[0] == sums[1] {
		return "", nil
	}
	return edit.Diff(ctx, s.Secrets, contents[0], contents[1], f.ShowChanges)
}

// Diskusage adds up the sizes of the files at and below a path.
type Diskusage struct{ Subject }

// Call implements call.Query.
func (f Diskusage) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	path, err := f.expanded(ctx, s)
	if err != nil {
		return nil, err
	}
	total, seen := 0, map[[2]uint64]bool{}
	err = files.WalkFrom(s.Host, path, func(_ string, info files.Info) error {
		if id := [2]uint64{info.Device, info.Inode}; info.IsRegular() && !seen[id] {
			total, seen[id] = total+int(info.Size), info.Links > 1
		}
		return nil
	})
	return total, err
}
