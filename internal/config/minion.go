// Package config reads the master's and the minion's settings, under Salt's names.
package config

import (
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// Roots is a setting such as file_roots.
type Roots []tree.Root

// Minion is the minion's configuration.
type Minion struct {
	Dir  string     // The folder that it was read from.
	Opts *value.Map // Every setting under Salt's name, with Salt's defaults: a template's opts.

	ID          string     `arg:"id"`
	RootDir     string     `arg:"root_dir" default:"/"`
	CacheDir    string     `arg:"cachedir"`
	PKIDir      string     `arg:"pki_dir"`
	Master      string     `arg:"master" default:"salt"`
	MasterPort  int        `arg:"master_port" default:"4506"`
	Grains      *value.Map `arg:"grains"`
	FileRoots   Roots      `arg:"file_roots"`
	PillarRoots Roots      `arg:"pillar_roots"`
	Nodegroups  *value.Map `arg:"nodegroups"`
	States
}
