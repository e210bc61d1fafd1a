// Package config reads the master's and the minion's settings, under Salt's names.
package config

import "github.com/natron-cm/natron/internal/value"

// Common holds the settings that master and minion both have. Once loaded, its paths are
// absolute and lie under root_dir.
type Common struct {
	Dir  string     // The folder that it was read from.
	Opts *value.Map // Every setting under Salt's name, with Salt's defaults: a template's opts. Read only.

	RootDir     string     `arg:"root_dir" default:"/"`        // Put before pki_dir, cachedir, sock_dir, log_file and pidfile.
	CacheDir    string     `arg:"cachedir"`                    // Where caches and job data are kept.
	PKIDir      string     `arg:"pki_dir"`                     // Where keys and certificates are kept.
	SockDir     string     `arg:"sock_dir"`                    // Where files that last only as long as the daemon are kept.
	PIDFile     string     `arg:"pidfile"`                     // Where a daemon started with -d writes its process id.
	LogFile     string     `arg:"log_file"`                    // Where a daemon logs, besides standard error.
	LogLevel    string     `arg:"log_level" default:"warning"` // How much is logged to standard error.
	FileLevel   string     `arg:"log_level_logfile"`           // How much is logged to log_file; log_level if unset.
	FileRoots   Roots      `arg:"file_roots"`                  // For each environment, the folders that hold states and files. Globs are expanded.
	PillarRoots Roots      `arg:"pillar_roots"`                // For each environment, the folders that hold pillar. Globs are expanded.
	Nodegroups  *value.Map `arg:"nodegroups"`                  // Named target expressions, for -N and top files.
	States
	Render
	Pillar
}
