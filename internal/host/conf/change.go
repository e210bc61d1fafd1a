// Package conf owns what the host's small settings have in common: each is read from a file of lines
// or asked of a tool, and changed by a short list of steps that a dry run can foresee.
package conf

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
)

// Changes are made in order. With none, the host is already right.
type Changes []files.Change

// Apply makes the changes, up to the first that fails.
func (c Changes) Apply(ctx context.Context, w host.Writer) error {
	return files.Sequence(c...).Apply(ctx, w)
}

// Run is a program whose effect cannot be foreseen: it may bring files that later states need.
func Run(spec command.Spec) files.Change {
	return files.Change{Apply: func(ctx context.Context, w host.Writer) error { return w.Do(ctx, spec) }}
}

// Set is a program whose whole effect is that the setting of type T under key becomes v.
func Set[T any](spec command.Spec, key string, v T) files.Change {
	return files.Change{Apply: Run(spec).Apply, Foresee: Note(key, v).Foresee}
}

type notes[T any] struct{ sync.Map }

// Note does nothing but tell the rest of a dry run that the setting of type T under key has become v.
func Note[T any](key string, v T) files.Change {
	return files.Change{
		Apply:   func(context.Context, host.Writer) error { return nil },
		Foresee: func(h host.Reader) { host.Forecast[notes[T]](h).Store(key, v) },
	}
}

// Foreseen returns what Set or Note recorded earlier in a dry run.
func Foreseen[T any](h host.Reader, key string) (T, bool) {
	noted, _ := host.Forecast[notes[T]](h).Load(key)
	v, found := noted.(T)
	return v, found
}

type answers struct{ sync.Map }

// Ask runs a tool that changes nothing, and gives the same answer again until a program has changed the host.
func Ask(ctx context.Context, h host.Reader, argv ...string) (command.Result, error) {
	known, err := host.Cached(h, func() (*answers, error) { return &answers{}, nil })
	if err != nil {
		return command.Result{}, err
	}
	key := strings.Join(argv, "\x00")
	if result, found := known.Load(key); found {
		return result.(command.Result), nil
	}
	result, err := h.Query(ctx, command.Tool(argv...))
	if err == nil {
		known.Store(key, result)
	}
	return result, err
}

// AskLines is Ask for a tool that must succeed.
func AskLines(ctx context.Context, h host.Reader, argv ...string) ([]string, error) {
	result, err := Ask(ctx, h, argv...)
	if err != nil {
		return nil, err
	}
	return Split(result.Stdout), result.Err()
}

// Feed is a tool that reads text, which so stays off its command line.
func Feed(text string, argv ...string) command.Spec {
	spec := command.Tool(argv...)
	spec.Stdin = strings.NewReader(text)
	return spec
}

// CheckWords refuses text that a tool would take for an option, or a table for several fields or a comment.
func CheckWords(what string, words ...string) error {
	for _, word := range words {
		if word == "" || word[0] == '-' || word[0] == '#' || strings.ContainsFunc(word, isInvisible) {
			return fmt.Errorf("%q is not a valid %s", word, what)
		}
	}
	return nil
}

func isInvisible(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff' }

// CheckLine refuses text that would add a line to a table. It does not show the text, which may be secret.
func CheckLine(what, text string) error {
	if strings.ContainsAny(text, "\r\n\x00") {
		return fmt.Errorf("the %s must be on one line", what)
	}
	return nil
}
