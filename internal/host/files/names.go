package files

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Key is the same for all spellings of a path that the file system takes for one: on Windows, case does not count.
func Key(path string) string {
	if onWindows {
		return strings.ToUpper(path)
	}
	return path
}

// Clean is filepath.Clean for an absolute path that a user wrote. On Windows it drops the
// prefix \\?\, which is added wherever it is needed, and checks the names as CheckNames does.
func Clean(path string) (string, error) {
	if !onWindows {
		return filepath.Clean(path), nil
	}
	if rest, found := strings.CutPrefix(path, `\\?\UNC\`); found {
		path = `\\` + rest
	} else if rest, found := strings.CutPrefix(path, `\\?\`); found && filepath.IsAbs(rest) {
		path = rest
	}
	path = filepath.Clean(path)
	volume := filepath.VolumeName(path)
	if path == volume {
		path += `\`
	}
	if err := CheckNames(filepath.ToSlash(path[len(volume):])); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return path, nil
}

// CheckNames refuses a slash-separated path that Windows would take for another: a device, a stream
// of some other file, or a name without its last dots and spaces. Elsewhere every name is fine.
func CheckNames(path string) error {
	if !onWindows {
		return nil
	}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." {
			continue
		}
		if strings.TrimRight(name, ". ") != name || !filepath.IsLocal(name) ||
			strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || strings.ContainsRune(`<>:"\|?*`, c) }) {
			return fmt.Errorf("Windows does not allow the name %q", name)
		}
	}
	return nil
}
