package states

import (
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
)

// Common holds the arguments that every state takes, besides name, names and the requisites.
type Common struct {
	Onlyif         []value.Value `arg:"onlyif"`                // Commands or function calls. The state runs only if all succeed.
	Unless         []value.Value `arg:"unless"`                // Commands or function calls. The state is skipped if all succeed.
	Creates        []string      `arg:"creates"`               // Paths. The state is skipped if all exist.
	CheckCmd       []string      `arg:"check_cmd"`             // Commands that run afterwards and decide the result.
	CmdOptsExclude []string      `arg:"cmd_opts_exclude"`      // Arguments, such as cwd, that onlyif and unless must not use.
	Retry          *Retry        `arg:"retry"`                 // True, or a mapping of attempts, interval, splay and until.
	Failhard       *bool         `arg:"failhard"`              // End the run if this state fails.
	Order          value.Value   `arg:"order"`                 // A number, first or last. Requisites win over it.
	Parallel       bool          `arg:"parallel"`              // Go on with other states while this one runs.
	RunAs          string        `arg:"runas"`                 // The user that the state's commands run as.
	RunAsPassword  args.Text     `arg:"runas_password,secret"` // That user's password, on Windows.
	Umask          *args.Mode    `arg:"umask"`                 // The umask for the files and commands of the state.
	Saltenv        string        `arg:"saltenv"`               // The environment of the state's salt:// sources.
	Test           bool          `arg:"test"`                  // Make this one state a dry run.
	ReloadGrains   bool          `arg:"reload_grains"`         // Gather grains again afterwards.
	ReloadPillar   bool          `arg:"reload_pillar"`         // Compile pillar again afterwards.
	FireEvent      value.Value   `arg:"fire_event"`            // True or a tag: send the result as an event.

	_ struct{} `inert:"reload_modules,aggregate,onfail_stop"`
	_ struct{} `unsupported:"provider"`
}

// Retry says how a state is repeated.
type Retry struct {
	Attempts int     `arg:"attempts" default:"2"`  // How often to try, the first time included.
	Interval float64 `arg:"interval" default:"30"` // Seconds between attempts.
	Splay    float64 `arg:"splay"`                 // Up to this many more seconds, at random.
	Until    bool    `arg:"until" default:"true"`  // The result that ends the attempts.
}

// DecodeArg implements args.Decoder.
func (r *Retry) DecodeArg(v value.Value, _ string) error {
	var given struct {
		Settings *value.Map `arg:"retry"`
	}
	if v == false {
		*r = Retry{Attempts: 1}
		return nil
	}
	if v != true {
		if err := args.Bind(&given, []value.Value{v}, nil); err != nil {
			return err
		}
	}
	return args.Bind(r, nil, given.Settings)
}
