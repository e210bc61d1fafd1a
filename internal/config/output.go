package config

import (
	"fmt"
	"log/slog"
	"math"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// Output holds the settings of how commands print results.
type Output struct {
	Format       string `arg:"output" choices:"json,yaml,txt,nested,highstate,table,grouped,quiet"`                  // The default of --out.
	Indent       *int   `arg:"output_indent"`                                                                        // The indentation of json and yaml; a negative one puts a document on one line.
	Color        *bool  `arg:"color"`                                                                                // Whether to use colours; if unset, only on a terminal.
	StateOutput  string `arg:"state_output" choices:"full,terse,mixed,changes,full_id,terse_id,mixed_id,changes_id"` // Which states take one line: none (full), all (terse), all but failures (mixed), or unchanged ones (changes). With _id, ids stand for names.
	StateVerbose *bool  `arg:"state_verbose"`                                                                        // Whether to show unchanged states; if unset, they are folded away on a terminal.
	StateDiff    bool   `arg:"state_output_diff"`                                                                    // Show only states that changed or failed.
	StateProfile bool   `arg:"state_output_profile" default:"true"`                                                  // Show each state's start and duration.
	StatePercent bool   `arg:"state_output_pct"`                                                                     // Add the shares of successes and failures to each host's summary.
	StateTabular bool   `arg:"state_tabular"`                                                                        // Put one-line states in columns.
	Summary      bool   `arg:"cli_summary"`                                                                          // End a fleet command with its summary even if the output is not a terminal.
	ShowJob      bool   `arg:"show_jid"`                                                                             // Print a job's id as it starts.
}

// Level is a log level, read from Salt's name for it.
type Level slog.Level

// Level implements slog.Leveler.
func (l Level) Level() slog.Level { return slog.Level(l) }

// DecodeArg implements args.Decoder.
func (l *Level) DecodeArg(v value.Value, _ string) error {
	switch strings.ToLower(value.Str(v)) {
	case "all", "garbage", "trace", "debug", "profile":
		*l = Level(slog.LevelDebug)
	case "info":
		*l = Level(slog.LevelInfo)
	case "warning", "warn":
		*l = Level(slog.LevelWarn)
	case "error":
		*l = Level(slog.LevelError)
	case "critical":
		*l = Level(slog.LevelError + 4)
	case "quiet":
		*l = math.MaxInt32
	default:
		return fmt.Errorf("want debug, info, warning, error, critical or quiet, not %s", value.Repr(v))
	}
	return nil
}
