package source

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
)

// Loan holds temporary files for a program that runs as another user, who cannot read the minion's cache.
// Only that user can read them, and only we can add or replace one.
type Loan struct {
	Host   host.Reader
	User   string // Empty for the user that programs run as by default.
	folder string
}

// Lend writes a file under a relative name with slashes, and returns its path.
func (l *Loan) Lend(ctx context.Context, name string, data []byte) (file string, err error) {
	const passable fs.FileMode = 0o711
	if l.folder == "" {
		if l.folder, err = os.MkdirTemp("", "natron-loan-"); err != nil {
			return "", err
		}
	}
	file = filepath.Join(l.folder, filepath.FromSlash(path.Clean("/"+name)))
	if err := os.MkdirAll(filepath.Dir(file), passable); err != nil {
		return "", err
	}
	for folder := filepath.Dir(file); len(folder) >= len(l.folder); folder = filepath.Dir(folder) {
		if err := os.Chmod(folder, passable); err != nil { // Whatever the umask is.
			return "", err
		}
	}
	user := cmp.Or(l.User, l.Host.Defaults.RunAs)
	if err := os.WriteFile(file, data, 0o600); err != nil || user == "" {
		return file, err
	}
	owner, err := accounts.RequireUser(ctx, l.Host, user)
	if err != nil {
		return "", err
	}
	return file, os.Chown(file, owner.UID, -1)
}

// End removes the files.
func (l *Loan) End() {
	_ = os.RemoveAll(l.folder) // The program's own result matters more.
	l.folder = ""
}

// Read returns all of a source that needs no hash.
func Read(ctx context.Context, s *call.Scope, url string) ([]byte, error) {
	content, err := Fetch(ctx, s, Spec{Source: url})
	if err != nil {
		return nil, err
	}
	return content.Read(ctx)
}
