package jinja

import "github.com/natron-cm/natron/internal/value"

// A Shield stands between a template's values and its output, as autoescape does for HTML.
// The template computes with the real values; the Shield decides what is printed for each.
type Shield interface {
	// Print returns what to write for v, whose text is given.
	Print(v value.Value, text string) string
	// Capture returns the text that output stands for, when a macro or a block makes it a value.
	Capture(output string) string
	// Filter applies the named filter to its subject. It may call apply more than once.
	Filter(name string, subject value.Value, apply func(subject value.Value) (value.Value, error)) (value.Value, error)
}

// shieldedFilter is filter, by way of the environment's Shield if it has one.
func (c *Call) shieldedFilter(isTest bool) (value.Value, error) {
	shield := c.frame.env.Shield
	if shield == nil || isTest {
		return c.filter(isTest)
	}
	return shield.Filter(c.name, c.Args[0], func(subject value.Value) (value.Value, error) {
		c.Args[0] = subject
		return c.filter(false)
	})
}
