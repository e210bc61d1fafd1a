package config

// MasterFleet holds the settings of jobs and file serving on the master.
type MasterFleet struct {
	GatherJobTimeout float64  `arg:"gather_job_timeout" default:"10"` // Seconds that a silent minion has to say that it is still working, before it is reported as lost.
	FileIgnoreGlob   []string `arg:"file_ignore_glob"`                // Patterns of paths in the file roots that are not served.
	FileIgnoreRegex  []string `arg:"file_ignore_regex"`               // Regular expressions of paths in the file roots that are not served.
}

// MinionFleet holds the settings of a minion's connection and jobs.
type MinionFleet struct {
	FileCacheSize int `arg:"file_cache_size" default:"256"` // MiB of the master's files to keep on disk.
}
