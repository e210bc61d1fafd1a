// Package python holds the bridge: a plugin that runs a tree's Python as Salt would.
package python

import (
	"embed"
	"io/fs"
	"regexp"
	"strings"
)

//go:embed bridge/*.py bridge/*/*.py bridge/*/*/*.py
var files embed.FS

// Bridge returns the bridge's files. The program is main.py.
func Bridge() fs.FS {
	bridge, _ := fs.Sub(files, "bridge") // It fails only for a malformed name.
	return bridge
}

// Has reports whether the bridge has a dotted name of Salt's: a module, or something that one defines.
func Has(name string) bool {
	folder := "bridge"
	for parts := strings.Split(name, "."); len(parts) > 0; parts = parts[1:] {
		folder += "/" + parts[0]
		if text, err := files.ReadFile(folder + ".py"); err == nil {
			return len(parts) == 1 || defines(string(text), parts[1])
		}
	}
	_, err := files.ReadDir(folder)
	return err == nil
}

func defines(text, name string) bool {
	name = regexp.QuoteMeta(name)
	return name == `\*` || regexp.MustCompile(`(?m)^(?:(?:def|class) `+name+`\b|(?:\w+ = )*`+name+` = |__all__.*"`+name+`")`).MatchString(text)
}
