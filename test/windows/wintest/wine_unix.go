//go:build unix

package wintest

// UnderWine reports whether this Windows is Wine.
func UnderWine() bool { return false }
