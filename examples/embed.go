// Package examples holds what natron init writes.
package examples

import "embed"

// Files has the folders starter and ci.
//
//go:embed starter ci
var Files embed.FS
