package config

// MasterFleet holds the settings of jobs and file serving on the master.
type MasterFleet struct{}

// MinionFleet holds the settings of a minion's connection and jobs.
type MinionFleet struct{}
