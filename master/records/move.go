package records

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The records, and the folders of them. Each belongs to the package that its comment names.
const (
	CAKey         = PKI + "ca.key"         // ca
	CACertificate = PKI + "ca.crt"         // ca
	LocalOperator = PKI + "operator.pem"   // ca
	JobsKey       = PKI + "jobs.key"       // history
	Operators     = PKI + "operators.json" // keys
	Keys          = PKI + "keys"           // keys
	DeniedKeys    = PKI + "keys_denied"    // keys
	Tokens        = PKI + "tokens"         // keys
	Reports       = Cache + "registry"     // registry
	Mine          = Cache + "mine"         // mine
	Reactions     = Cache + "reactions"    // reactor
	KeyChanges    = Cache + "key_changes"  // master
	Schedule      = Cache + "schedule"     // master
)

// Lasting lists those that move into a cluster when it is founded, and out of it into a backup.
func Lasting() []string {
	return []string{CAKey, CACertificate, LocalOperator, JobsKey, Operators, Keys, DeniedKeys, Tokens, Reports, Mine}
}

// Import stores a single master's records.
func (s *Shared) Import(from Folders) error {
	var changes []change
	for _, top := range Lasting() {
		root := from.Where(top)
		err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			data, err := os.ReadFile(file)
			changes = append(changes, change{Name: top + filepath.ToSlash(file[len(root):]), Data: data})
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.store(changes...)
}

// Export undoes Import. It does not sync, as its files are only on their way into a backup.
func (s *Shared) Export(to Folders) error {
	for _, c := range s.all() {
		for _, top := range Lasting() {
			if !strings.HasPrefix(c.Name+"/", top+"/") || !fs.ValidPath(c.Name) {
				continue
			}
			file := to.Where(c.Name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, c.Data, 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}
