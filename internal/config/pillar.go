package config

// Pillar holds the settings of pillar and top files.
type Pillar struct{}
