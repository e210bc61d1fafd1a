package config

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// layout is where files are kept on one operating system.
type layout struct {
	root      string // The default root_dir.
	config    string // Salt's configuration folder, under root.
	ownConfig string // Natron's, under root.
	data      string // The parent of Natron's keys, caches and history, under root.
	served    string // The parent of the default file_roots and pillar_roots.
}

func thisLayout() layout {
	switch runtime.GOOS {
	case "windows":
		root := filepath.Join(cmp.Or(programData(), `C:\ProgramData`), "Natron")
		return layout{root: root, config: "conf", ownConfig: "conf", data: "var/lib", served: filepath.Join(root, "srv")}
	case "freebsd":
		return layout{root: "/", config: "usr/local/etc/salt", ownConfig: "usr/local/etc/natron", data: "var/db", served: "/srv"}
	}
	return layout{root: "/", config: "etc/salt", ownConfig: "etc/natron", data: "var/lib", served: "/srv"}
}

// UsualRoot is the default root_dir.
func UsualRoot() string { return thisLayout().root }

// configUnder gives the usual configuration folder under a root: Natron's own if that exists, and else Salt's.
func (l layout) configUnder(root string) string {
	own := filepath.Join(root, l.ownConfig)
	if _, err := os.Stat(own); err == nil {
		return own
	}
	return filepath.Join(root, l.config)
}

// placeData gives the paths that a daemon writes to their defaults. Under the system's root they are
// Natron's own, so that it never writes among the files of a Salt that is installed too.
func (l layout) placeData(defaults *value.Map, r Role, root string) {
	if root != l.root {
		defaults.Set("pki_dir", filepath.Join(l.config, "pki", string(r)))
		return
	}
	name := "natron-" + string(r)
	defaults.Set("pki_dir", filepath.Join(l.data, name, "pki"))
	defaults.Set("cachedir", filepath.Join(l.data, name, "cache"))
	defaults.Set("log_file", filepath.Join("var/log", name, string(r)+".log"))
	defaults.Set("sock_dir", filepath.Join("var/run", name))
	defaults.Set("pidfile", filepath.Join("var/run", name+".pid"))
}

// mainFile finds a role's configuration file. chosen says that the user named its folder.
func mainFile(r Role, dir string) (path string, chosen bool) {
	if file := os.Getenv("SALT_" + strings.ToUpper(string(r)) + "_CONFIG"); dir == "" && file != "" {
		return file, true
	}
	if dir = cmp.Or(dir, os.Getenv("SALT_CONFIG_DIR")); dir != "" {
		return filepath.Join(dir, string(r)), true
	}
	usual := thisLayout()
	return filepath.Join(usual.configUnder(usual.root), string(r)), false
}

// underRoot puts root before path, even an absolute one, unless it is there already.
func underRoot(root, path string) string {
	if rest, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rest) || filepath.VolumeName(path) != "" {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}
