//go:build linux

// Package wide times the features that the fleet suite leaves out, through the commands that users type.
package wide

import "github.com/natron-cm/natron/bench/rig"

// Suites lists this package's suites.
func Suites() []rig.Suite { return nil }
