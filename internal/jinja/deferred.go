package jinja

import (
	"slices"

	"github.com/natron-cm/natron/internal/value"
)

// A deferred value is forced when a template reads it from a variable, a key or an attribute.
// This file covers those that a function reaches without such a read.

// forceArguments forces the arguments that came by * or **, or from a filter such as map.
func (c *Call) forceArguments() {
	for i, v := range c.Args {
		c.Args[i] = value.Forced(v)
	}
	for i, named := 0, c.Named.Entries(); i < len(named); i++ {
		named[i].Value = value.Forced(named[i].Value)
	}
}

// forceItems forces the items of a filter's sequences, unless the filter looks at none or one of them.
func (c *Call) forceItems() {
	switch c.name {
	case "length", "count", "default", "d", "first", "last", "random", "list", "attr", "traverse":
		return
	}
	for i, v := range c.Args {
		switch v := v.(type) {
		case *value.List:
			if slices.ContainsFunc(v.Items, is[*value.Deferred]) {
				c.Args[i] = value.NewList(forced(v.Items)...)
			}
		case value.Tuple:
			if slices.ContainsFunc(v, is[*value.Deferred]) {
				c.Args[i] = value.Tuple(forced(v))
			}
		case view:
			if items := v.Elements(); slices.ContainsFunc(items, is[*value.Deferred]) {
				c.Args[i] = value.NewList(forced(items)...)
			}
		}
	}
}

func forced(items []value.Value) []value.Value {
	answers := make([]value.Value, len(items))
	for i, item := range items {
		answers[i] = value.Forced(item)
	}
	return answers
}
