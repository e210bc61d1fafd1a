//go:build unix

package file

import "github.com/kballard/go-shellquote"

func quoteForShell(path string) (string, error) { return shellquote.Join(path), nil }
