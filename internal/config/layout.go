package config

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// layout is where Salt keeps its files on one operating system.
type layout struct {
	root   string // The default root_dir.
	config string // The configuration folder, under root.
	served string // The parent of the default file_roots and pillar_roots.
}

func thisLayout() layout {
	switch runtime.GOOS {
	case "windows":
		root := filepath.Join(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), "Salt Project", "Salt")
		return layout{root: root, config: "conf", served: filepath.Join(root, "srv")}
	case "freebsd":
		return layout{root: "/", config: "usr/local/etc/salt", served: "/srv"}
	}
	return layout{root: "/", config: "etc/salt", served: "/srv"}
}

// mainFile finds a role's configuration file. chosen says that the user named its folder.
func mainFile(r Role, dir string) (path string, chosen bool) {
	if file := os.Getenv("SALT_" + strings.ToUpper(string(r)) + "_CONFIG"); dir == "" && file != "" {
		return file, true
	}
	dir = cmp.Or(dir, os.Getenv("SALT_CONFIG_DIR"))
	usual := thisLayout()
	return filepath.Join(cmp.Or(dir, filepath.Join(usual.root, usual.config)), string(r)), dir != ""
}

// underRoot puts root before path, even an absolute one, unless it is there already.
func underRoot(root, path string) string {
	if rest, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rest) || filepath.VolumeName(path) != "" {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}
