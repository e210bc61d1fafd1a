package config

// States holds the settings of a state run.
type States struct {
	Saltenv        string `arg:"saltenv|environment"`             // The only environment that state runs use.
	Test           bool   `arg:"test"`                            // Make every run a dry run unless it says test=False.
	Failhard       bool   `arg:"failhard"`                        // End a run at its first failure.
	StateAutoOrder bool   `arg:"state_auto_order" default:"true"` // Run states in the order that they are written.
	StateTop       string `arg:"state_top" default:"top.sls"`     // The name of the top file.
}
