package config

import (
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Plugins holds the settings of a tree's own code.
type Plugins struct {
	PluginTimeout  float64   `arg:"plugin_timeout" default:"300"`    // Seconds that a plugin may stay silent before it is ended.
	PluginPython   string    `arg:"plugin_python" default:"python3"` // The interpreter for _modules, _states, _grains and #!py.
	ExtPillar      ExtPillar `arg:"ext_pillar"`                      // Further sources of pillar: git (on a master), cmd_yaml, cmd_json and plugins.
	ExtPillarFirst bool      `arg:"ext_pillar_first"`                // Have pillar files override commands and plugins, and not the reverse.
}

// PillarProgram is a source of external pillar that is a command or a plugin.
type PillarProgram struct {
	Name     string
	Settings value.Value
	Pos      diag.Pos
}
