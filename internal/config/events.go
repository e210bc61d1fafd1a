package config

import "github.com/natron-cm/natron/internal/value"

// MasterEvents holds the settings of events, and of what the master does by itself.
type MasterEvents struct {
	Reactor         value.Value `arg:"reactor"`                          // A list of tag globs, each with the SLS files that react to it.
	Schedule        *value.Map  `arg:"schedule"`                         // Runners to call at intervals or by cron.
	MaxEventSize    int         `arg:"max_event_size" default:"1048576"` // Bytes in one event's data.
	MinionEventRate int         `arg:"minion_event_rate" default:"100"`  // Events a second that one minion may send, after a burst of ten seconds' worth.
}

// MinionEvents holds the settings of what a minion does by itself. Pillar can add to schedule, beacons and mine_functions.
type MinionEvents struct {
	Schedule         *value.Map `arg:"schedule"`                    // Functions to call at intervals or by cron.
	Beacons          *value.Map `arg:"beacons"`                     // Files, services and disks to send events about.
	MineFunctions    *value.Map `arg:"mine_functions"`              // Functions whose answers other minions can read with mine.get.
	MineEnabled      bool       `arg:"mine_enabled" default:"true"` // Whether the daemon publishes mine_functions by itself.
	MineInterval     float64    `arg:"mine_interval" default:"60"`  // Minutes between updates of the mine.
	StartupStates    string     `arg:"startup_states"`              // What to apply when the daemon starts: highstate, sls or top.
	SLSList          []string   `arg:"sls_list"`                    // The SLS names for startup_states: sls.
	TopFile          string     `arg:"top_file"`                    // The top file for startup_states: top.
	StartEventGrains []string   `arg:"start_event_grains"`          // Grains to put in the event that the daemon has started.
}
