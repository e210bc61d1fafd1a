// Package version says which release of Natron this is.
package version

// Number returns the release's number.
func Number() string { return "0.1.0" }
