package doctor

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
)

// Permissions becomes the daemon's user, and tries what the daemon must be able to do with its folders.
// It reports whether the other checks can go on.
func (r *Report) Permissions(cfg *config.Common) bool {
	if err := cli.BecomeUser(cfg); err != nil {
		r.Problem("permissions", "%v", err).Do("Run this as root, and see that the setting `user` names an account.")
		return false
	}
	for _, folder := range []string{cfg.PKIDir, cfg.CacheDir} {
		err := tryWriting(folder)
		if err == nil {
			err = TryReading(folder)
		}
		if err == nil {
			continue
		}
		found := r.Problem("permissions", "as %s: %v", Account(), err)
		if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
			found.Do("Run this and the %s as root, or set root_dir to a folder of your own.", r.Role)
		} else if runtime.GOOS == "windows" {
			found.Do("Run this as an administrator.")
		} else {
			found.Do("If the %s runs as %[2]s: chown -R %[2]s %[3]s\n   If not, run this as root, or as its user.", r.Role, Account(), folder)
		}
		return false
	}
	before := r.problems
	r.keyFolder(cfg)
	if r.problems == before {
		r.OK("permissions", "%s can use %s and %s", Account(), cfg.PKIDir, cfg.CacheDir)
	}
	return true
}

func (r *Report) keyFolder(cfg *config.Common) {
	if _, err := os.Stat(filepath.Join(cfg.PKIDir, r.Role+".pem")); err == nil {
		r.Warning("settings", "%s also holds Salt's keys", cfg.PKIDir).
			Do("While Salt is in use, give Natron its own pki_dir, cachedir and pidfile, or leave them unset.")
	}
	if info, err := files.Stat(host.New(host.Platform{}, nil).Reader, cfg.PKIDir); err == nil && os.Geteuid() == 0 && info.UID != 0 {
		owner := strconv.Itoa(info.UID)
		if account, err := user.LookupId(owner); err == nil {
			owner = account.Username
		}
		r.Problem("permissions", "%s belongs to %s, who cannot read what root's commands write there", cfg.PKIDir, owner).
			Do("Set `user: %s` in %s.", owner, cfg.Files[0])
	}
	entries, _ := os.ReadDir(cfg.PKIDir) // It may not be there yet.
	for _, entry := range entries {
		private := strings.HasSuffix(entry.Name(), ".key") || strings.HasSuffix(entry.Name(), ".pem")
		// On Windows a mode says nothing of who may read.
		if info, err := entry.Info(); private && err == nil && info.Mode()&0o004 != 0 && info.Mode().IsRegular() && runtime.GOOS != "windows" {
			path := filepath.Join(cfg.PKIDir, entry.Name())
			r.Problem("permissions", "the private key %s has mode %s", path, files.Octal(info.Mode())).Do("chmod 600 %s", path)
		}
	}
}

// Account names the user that the checks run as.
func Account() string {
	if account, err := user.LookupId(strconv.Itoa(os.Geteuid())); err == nil {
		return account.Username
	}
	return "this user"
}

// tryWriting makes and removes a file in a folder, or in the one where it would have to be made.
func tryWriting(folder string) error {
	probe, err := os.CreateTemp(folder, ".doctor-")
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(folder) != folder {
		return tryWriting(filepath.Dir(folder))
	} else if err != nil {
		return &fs.PathError{Op: "write in", Path: folder, Err: errors.Unwrap(err)}
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// TryReading returns the first refusal to open a file, or something in a folder, which need not exist.
func TryReading(folder string) error {
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		folder = target
	}
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if entry != nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			var file *os.File
			if file, err = os.Open(path); err == nil {
				return file.Close()
			}
		}
		if errors.Is(err, fs.ErrPermission) {
			return err
		}
		return nil
	})
}
