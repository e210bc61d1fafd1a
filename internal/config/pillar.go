package config

// Pillar holds the settings of pillar, top files and grains.
type Pillar struct {
	Pillarenv            string  `arg:"pillarenv"`                                                                             // The only pillar environment to use. All are merged if unset.
	PillarenvFromSaltenv bool    `arg:"pillarenv_from_saltenv"`                                                                // With no pillarenv, use the run's saltenv.
	PillarMergeStrategy  string  `arg:"pillar_source_merging_strategy" default:"smart" choices:"smart,recurse,overwrite,none"` // How a later pillar file is laid over an earlier one.
	PillarMergeLists     bool    `arg:"pillar_merge_lists"`                                                                    // Add a later file's list to an earlier one's, in place of replacing it.
	PillarIncludesWin    bool    `arg:"pillar_includes_override_sls"`                                                          // Let included pillar files override the file that includes them.
	PillarRaiseOnMissing bool    `arg:"pillar_raise_on_missing"`                                                               // Make pillar.get fail for a missing key when it has no default.
	PillarTimeout        float64 `arg:"pillar_timeout" default:"60"`                                                           // Seconds that compiling one host's pillar may take; 0 for no limit.

	TopMergeStrategy string   `arg:"top_file_merging_strategy" default:"merge" choices:"merge,same,merge_all"` // How the state top files of several environments combine.
	EnvOrder         []string `arg:"env_order"`                                                                // The environments whose state top files are read, in order.
	DefaultTop       string   `arg:"default_top" default:"base"`                                               // With the strategy same, the top file for environments that have none.
	StateTopSaltenv  string   `arg:"state_top_saltenv"`                                                        // The only environment whose state top file is read.

	GrainsDeepMerge bool     `arg:"grains_deep_merge"`                     // Merge the grains file and setting into a detected mapping, in place of replacing it.
	FactsDirs       []string `arg:"external_facts_dirs" default:"facts.d"` // Folders of external facts; a relative one lies in the configuration folder. The first wins.
	FactsTimeout    float64  `arg:"external_facts_timeout" default:"30"`   // Seconds that a program in such a folder may take.
}
