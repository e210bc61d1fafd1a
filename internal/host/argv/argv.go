// Package argv builds the argument list of a system tool from options that may be unset.
package argv

import (
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/host/command"
)

// List is a program and its arguments. Its methods never change the list that they are called on.
type List []string

// Of starts a list.
func Of(words ...string) List { return words }

// Add appends words.
func (l List) Add(words ...string) List { return slices.Concat(l, words) }

// If appends words when a condition holds.
func (l List) If(condition bool, words ...string) List {
	if !condition {
		return l
	}
	return l.Add(words...)
}

// Option appends a flag and its text, unless that is empty.
func (l List) Option(flag, text string) List { return l.If(text != "", flag, text) }

// Given returns a flag and its value, or nothing if the value is nil.
func Given[T string | int](flag string, v *T) List {
	if v == nil {
		return nil
	}
	return List{flag, fmt.Sprint(*v)}
}

// With appends other lists.
func (l List) With(others ...List) List { return l.Add(slices.Concat(others...)...) }

// Tool makes the list a command that runs in the C locale.
func (l List) Tool() command.Spec { return command.Tool(l...) }

// Joined appends flag=text for each text that is not empty. In that form no text can be read as another option.
func (l List) Joined(flag string, texts ...string) List {
	for _, text := range texts {
		l = l.If(text != "", flag+"="+text)
	}
	return l
}
