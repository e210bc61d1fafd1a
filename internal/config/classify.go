package config

// MasterClassify holds the settings by which the master decides a host's environment, and which of its grains count.
type MasterClassify struct {
	ExternalNodes        string   `arg:"external_nodes"`                            // A program that gets a minion's name, and prints its environment, classes and parameters as a Puppet ENC does.
	ExternalNodesTimeout float64  `arg:"external_nodes_timeout" default:"30"`       // Seconds that this program may take.
	EnvironmentFact      string   `arg:"environment_fact" default:"pp_environment"` // The trusted fact that pins a host's environment. With '', none does.
	EnvironmentOverride  string   `arg:"environment_override"`                      // A compound target: the hosts that may choose another environment than the one that the master names.
	PlatformGrains       []string `arg:"platform_grains"`                           // Globs of the grains that may change without approval, if that selects no other pillar file. Replaces the built-in list.
}
