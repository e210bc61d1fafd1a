package config

// Render holds the settings of templates and renderers.
type Render struct{}
