// Package config reads the master's and the minion's settings, under Salt's names.
package config

import (
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Common holds the settings that master and minion both have. Once loaded, its paths are absolute.
type Common struct {
	Dir      string     // The folder that it was read from.
	Files    []string   // The files that it was read from.
	Opts     *value.Map // Every setting under Salt's name, with Salt's defaults: a template's opts. Read only.
	Warnings diag.List  // What is worth logging about the files.

	RootDir     string     `arg:"root_dir"`                                      // Put before pki_dir, cachedir, sock_dir, log_file and pidfile.
	CacheDir    string     `arg:"cachedir"`                                      // Where caches and job data are kept.
	PKIDir      string     `arg:"pki_dir"`                                       // Where keys and certificates are kept.
	SockDir     string     `arg:"sock_dir"`                                      // Where files that last only as long as the daemon are kept.
	PIDFile     string     `arg:"pidfile"`                                       // Where a daemon writes its process id.
	User        string     `arg:"user"`                                          // The account to run as, if started as root.
	LogFile     string     `arg:"log_file"`                                      // Where a daemon logs, besides standard error.
	LogLevel    Level      `arg:"log_level" default:"warning"`                   // How much is logged to standard error: debug, info, warning, error, critical or quiet.
	LogFormat   string     `arg:"log_format" default:"text" choices:"text,json"` // How records are written: as key=value text, or as one JSON object on each line.
	FileLevel   *Level     `arg:"log_level_logfile"`                             // How much is logged to log_file; log_level if unset.
	FileRoots   Roots      `arg:"file_roots"`                                    // For each environment, the folders that hold states and files. Globs are expanded at start.
	PillarRoots Roots      `arg:"pillar_roots"`                                  // For each environment, the folders that hold pillar. Globs are expanded at start.
	Nodegroups  *value.Map `arg:"nodegroups"`                                    // Named target expressions, for -N and top files.
	Output
	States
	Render
	Pillar
	Secrets
	Plugins
}

// Shared returns the settings that master and minion both have.
func (c *Common) Shared() *Common { return c }
