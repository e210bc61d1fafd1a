package config

// MasterFleet holds the settings of jobs and file serving on the master.
type MasterFleet struct {
	GatherJobTimeout float64  `arg:"gather_job_timeout" default:"10"`    // Seconds that a silent minion has to say that it is still working, before it is reported as lost.
	KeepJobsSeconds  int      `arg:"keep_jobs_seconds" default:"604800"` // How long jobs and their results are kept; 0 for no limit.
	KeepJobsSize     int      `arg:"keep_jobs_size" default:"1024"`      // MiB of jobs and results to keep, the newest; 0 for no limit.
	DrainTimeout     float64  `arg:"drain_timeout" default:"10"`         // Seconds that a master which is stopping waits for running jobs. They go on in any case.
	FileIgnoreGlob   []string `arg:"file_ignore_glob"`                   // Patterns of paths in the file roots that are not served.
	FileIgnoreRegex  []string `arg:"file_ignore_regex"`                  // Regular expressions of paths in the file roots that are not served.
}

// MinionFleet holds the settings of a minion's connection and jobs.
type MinionFleet struct {
	DrainTimeout  float64 `arg:"drain_timeout" default:"60"`    // Seconds that a minion which is stopping lets its jobs run, before it interrupts them.
	FileCacheSize int     `arg:"file_cache_size" default:"256"` // MiB of the master's files to keep on disk.
}
