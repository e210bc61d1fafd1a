package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/cliarg"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/compile"
)

const slotPrefix = "__slot__:"

const slotDepth = value.MaxDepth

// HasSlot reports whether an argument holds a value that is only known when its state runs:
// a slot or a deferred value.
func HasSlot(v value.Value) bool { return hasSlot(v, slotDepth) }

func hasSlot(v value.Value, depth int) bool {
	switch v := v.(type) {
	case string:
		return strings.HasPrefix(v, slotPrefix)
	case *value.Deferred:
		return true
	case *value.List:
		return depth > 0 && slices.ContainsFunc(v.Items, func(item value.Value) bool { return hasSlot(item, depth-1) })
	case *value.Map:
		return depth > 0 && slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return hasSlot(e.Value, depth-1) })
	}
	return false
}

// fillSlots returns a chunk's name and arguments with each slot replaced by its function's answer.
func fillSlots(ctx context.Context, s *call.Scope, c *compile.Chunk) (value.Entry, []value.Entry, error) {
	if !HasSlot(c.NameEntry.Value) && !hasSlot(c.Args, slotDepth+1) {
		return c.NameEntry, c.Args.Entries(), nil
	}
	entries := append([]value.Entry{c.NameEntry}, c.Args.Entries()...)
	for i, e := range entries {
		filled, err := fill(ctx, s, e.Value, slotDepth)
		if err != nil {
			return e, nil, fmt.Errorf("%s: %s: %w", e.Origin.Pos(), e.Key, err)
		}
		entries[i].Value = filled
	}
	return entries[0], entries[1:], nil
}

func fill(ctx context.Context, s *call.Scope, v value.Value, depth int) (_ value.Value, err error) {
	if !hasSlot(v, depth) {
		return v, nil
	}
	switch v := v.(type) {
	case *value.Deferred:
		return s.Resolve(ctx, v)
	case *value.List:
		list := &value.List{Items: slices.Clone(v.Items), Origins: v.Origins}
		for i := 0; i < list.Len() && err == nil; i++ {
			list.Items[i], err = fill(ctx, s, list.Items[i], depth-1)
		}
		return list, err
	case *value.Map:
		m := v.Clone()
		for i, entries := 0, m.Entries(); i < len(entries) && err == nil; i++ {
			entries[i].Value, err = fill(ctx, s, entries[i].Value, depth-1)
		}
		return m, err
	}
	return evaluateSlot(ctx, s, value.Str(v))
}

// evaluateSlot takes __slot__:salt:function(arguments).path ~ suffix.
func evaluateSlot(ctx context.Context, s *call.Scope, slot string) (value.Value, error) {
	text, ok := strings.CutPrefix(slot, slotPrefix+"salt:")
	function, text, _ := strings.Cut(text, "(")
	words, rest, closed := splitArguments(text)
	if !ok || !closed {
		return nil, errors.New("a slot is written __slot__:salt:module.function(arguments)")
	}
	positional, named := cliarg.Parse(words)
	result, err := s.Invoke(ctx, call.Request{Function: strings.TrimSpace(function), Args: positional, Kwargs: named})
	if err != nil {
		return nil, err
	}
	path, suffix, hasSuffix := strings.Cut(rest, "~")
	if path = strings.TrimPrefix(strings.TrimSpace(path), "."); path != "" {
		if result.Value, ok = value.Traverse(result.Value, path, "."); !ok {
			return nil, fmt.Errorf("the answer of %s has no %q", function, path)
		}
	}
	if hasSuffix {
		return value.Str(result.Value) + strings.TrimSpace(suffix), nil
	}
	return result.Value, nil
}

// splitArguments splits at commas outside quotes and brackets, up to the closing parenthesis.
func splitArguments(text string) (words []string, rest string, closed bool) {
	var quote rune
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case r == '"' || r == '\'':
			quote = r
		case strings.ContainsRune("([{", r):
			depth++
		case depth > 0 && strings.ContainsRune(")]}", r):
			depth--
		case depth == 0 && (r == ',' || r == ')'):
			if word := strings.TrimSpace(text[start:i]); word != "" {
				words = append(words, word)
			}
			if start = i + 1; r == ')' {
				return words, text[start:], true
			}
		}
	}
	return nil, "", false
}
