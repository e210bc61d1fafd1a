// Package demo holds the states and pillar that natron demo applies.
package demo

import "embed"

// Files has the folders salt and pillar.
//
//go:embed salt pillar
var Files embed.FS
