package python

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

// Index is v[i] for a string, bytes, list or tuple.
func Index(v value.Value, i int) (value.Value, bool) {
	switch v := v.(type) {
	case string:
		if i, ok := Position(i, utf8.RuneCountInString(v)); ok {
			return Substring(v, i, i+1), true
		}
	case value.Bytes:
		if i, ok := Position(i, len(v)); ok {
			return int(v[i]), true
		}
	default:
		items, _ := value.Sequence(v)
		if i, ok := Position(i, len(items)); ok {
			return items[i], true
		}
	}
	return nil, false
}

// Position counts a negative index from the end, and reports whether it is in range.
func Position(i, length int) (int, bool) {
	if i < 0 {
		i += length
	}
	return i, 0 <= i && i < length
}

// Clamp places one end of a slice in a sequence.
func Clamp(i, length int) int {
	i, _ = Position(i, length)
	return min(max(i, 0), length)
}

// Substring cuts text between two characters, counted from 0.
func Substring(text string, from, to int) string {
	text = text[offset(text, from):]
	return text[:offset(text, to-from)]
}

func offset(text string, characters int) int {
	for at := range text {
		if characters--; characters < 0 {
			return at
		}
	}
	return len(text)
}

// Stride is the indices that a slice picks: Count of them, from Start, Step apart.
type Stride struct{ Start, Step, Count int }

// NewStride applies [from:to:step] to a length. A part that was left out is nil.
func NewStride(length int, from, to, step value.Value) (Stride, error) {
	by, err := sliceBound(step, 1)
	if err != nil {
		return Stride{}, err
	}
	if by == 0 {
		return Stride{}, errors.New("a slice's step cannot be zero")
	}
	ends, lowest := [2]int{0, math.MaxInt}, 0
	if by < 0 {
		ends, lowest = [2]int{math.MaxInt, -math.MaxInt}, -1
	}
	for i, given := range [2]value.Value{from, to} {
		if ends[i], err = sliceBound(given, ends[i]); err != nil {
			return Stride{}, err
		}
		ends[i], _ = Position(ends[i], length)
		ends[i] = min(max(ends[i], lowest), length+lowest)
	}
	return Stride{ends[0], by, StepsBetween(ends[0], ends[1], by)}, nil
}

// StepsBetween is len(range(from, to, step)), or math.MaxInt if that is larger.
func StepsBetween(from, to, step int) int {
	if step < 0 {
		from, to, step = to, from, -step
	}
	if from >= to {
		return 0
	}
	return int(min((uint(to-from)-1)/uint(step)+1, math.MaxInt))
}

func sliceBound(v value.Value, fallback int) (int, error) {
	if large, ok := v.(*big.Int); ok {
		return large.Sign() * math.MaxInt, nil
	}
	if i, ok := Int(v); ok {
		return i, nil
	}
	if v != nil {
		return 0, fmt.Errorf("a slice takes integers or None, not '%s'", value.TypeName(v))
	}
	return fallback, nil
}

func pick[T any](items []T, s Stride) []T {
	picked := make([]T, s.Count)
	for i := range picked {
		picked[i] = items[s.Start+i*s.Step]
	}
	return picked
}

// Slice is v[from:to:step] for a string, bytes, list or tuple.
func Slice(v, from, to, step value.Value) (value.Value, error) {
	switch v := v.(type) {
	case string:
		s, err := NewStride(utf8.RuneCountInString(v), from, to, step)
		if s.Step == 1 {
			return Substring(v, s.Start, s.Start+s.Count), nil
		}
		return string(pick([]rune(v), s)), err
	case value.Bytes:
		s, err := NewStride(len(v), from, to, step)
		return value.Bytes(pick([]byte(v), s)), err
	}
	items, ok := value.Sequence(v)
	if !ok {
		return nil, fmt.Errorf("a '%s' value cannot be sliced", value.TypeName(v))
	}
	s, err := NewStride(len(items), from, to, step)
	return like(v, pick(items, s)), err
}
