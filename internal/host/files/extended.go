package files

import (
	"cmp"
	"os"

	"github.com/natron-cm/natron/internal/host"
)

// Extended returns an extended attribute of path itself. One that is not there is empty.
func Extended(h host.Reader, path, attribute string) ([]byte, error) {
	n, err := find(h, path, false)
	if data, foreseen := n.extended[attribute]; foreseen || cmp.Or(n.real, n.replaces) == "" {
		return data, err
	}
	return getExtended(cmp.Or(n.real, n.replaces), attribute)
}

// SetExtended sets an extended attribute of a file or folder, or with no data removes it.
func SetExtended(path, attribute string, data []byte) Change {
	return changeAt(path, func(_ host.Reader, folder *os.Root, name string) error {
		return withOpen(folder, name, func(file *os.File) error { return setExtended(file, attribute, data) })
	}, func(_ host.Reader, n *node) *node {
		if n == nil {
			return nil
		}
		if n.extended == nil {
			n.extended = map[string][]byte{}
		}
		n.extended[attribute] = data
		return n
	})
}
