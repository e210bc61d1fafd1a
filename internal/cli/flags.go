package cli

import (
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Text makes a flag that takes a value. Its names are separated by spaces.
func Text(names, usage string) *urfave.StringFlag {
	all := strings.Fields(names)
	return &urfave.StringFlag{Name: all[0], Aliases: all[1:], Usage: usage}
}

// Switch makes a flag that takes no value. Without a usage it is left out of the help.
func Switch(names, usage string) *urfave.BoolFlag {
	all := strings.Fields(names)
	return &urfave.BoolFlag{Name: all[0], Aliases: all[1:], Usage: usage, Hidden: usage == "", DisableDefaultText: true}
}

type unsupported struct{ *urfave.BoolFlag }

// Unsupported stands for options of Salt's, so that they get a truer error than "no such option".
func Unsupported(names string) urfave.Flag { return &unsupported{Switch(names, "")} }

// override is a flag that replaces a setting.
type override interface {
	setting(c *urfave.Context) (key string, v value.Value, given bool)
}

type textSetting struct {
	*urfave.StringFlag
	key     string
	convert func(string) value.Value
}

func (f *textSetting) setting(c *urfave.Context) (string, value.Value, bool) {
	return f.key, f.convert(c.String(f.Name)), c.IsSet(f.Name)
}

type switchSetting struct {
	*urfave.BoolFlag
	key string
	to  value.Value
}

func (f *switchSetting) setting(c *urfave.Context) (string, value.Value, bool) {
	return f.key, f.to, c.Bool(f.Name)
}

// Sets makes a flag's text the value of a setting.
func Sets(key string, flag *urfave.StringFlag) urfave.Flag {
	return &textSetting{flag, key, func(text string) value.Value { return text }}
}

// SetsRoot makes a flag's text the one folder of a setting such as file_roots.
func SetsRoot(key string, flag *urfave.StringFlag) urfave.Flag {
	return &textSetting{flag, key, func(folder string) value.Value { return value.MapOf("base", folder) }}
}

// SetsTo makes a flag give a setting a fixed value.
func SetsTo(key string, to value.Value, flag *urfave.BoolFlag) urfave.Flag {
	return &switchSetting{flag, key, to}
}

// ConfigDirFlag is -c.
func ConfigDirFlag() urfave.Flag { return Text("config-dir c", "read the configuration from `DIR`") }

// ConfigFlags are the flags of every command that reads a configuration.
func ConfigFlags(logLevelAliases ...string) []urfave.Flag {
	level := Text("log-level", "log at `LEVEL`: debug, info, warning, error or quiet")
	level.Aliases = logLevelAliases
	return []urfave.Flag{
		ConfigDirFlag(),
		Sets("log_level", level),
		Sets("log_file", Text("log-file", "also log to `FILE`")),
		Sets("log_level_logfile", Text("log-file-level", "log to the file at `LEVEL`")),
		Switch("hard-crash", ""),
		Unsupported("saltfile"),
	}
}

// LoadMaster reads the master's configuration, as the command's flags amend it.
func LoadMaster(c *urfave.Context, extra ...value.Entry) (*config.Master, error) {
	cfg, err := config.LoadMaster(c.String("config-dir"), append(overrides(c), extra...)...)
	return cfg, blameFlags(err)
}

// LoadMinion reads the minion's configuration, as the command's flags amend it.
func LoadMinion(c *urfave.Context, extra ...value.Entry) (*config.Minion, error) {
	cfg, err := config.LoadMinion(c.String("config-dir"), append(overrides(c), extra...)...)
	return cfg, blameFlags(err)
}

// overrides gives the settings that flags set, each placed in a "file" named for its flag.
func overrides(c *urfave.Context) (entries []value.Entry) {
	for _, flag := range c.App.Flags {
		if o, ok := flag.(override); ok {
			if key, v, given := o.setting(c); given {
				origin := &value.Origin{Source: &diag.File{Name: "--" + flag.Names()[0]}}
				entries = append(entries, value.Entry{Key: key, Value: v, Origin: origin})
			}
		}
	}
	return entries
}

func blameFlags(err error) error {
	for _, d := range diag.From(err) {
		if d.Pos.File != nil && strings.HasPrefix(d.Pos.File.Name, "--") {
			return Usagef("%v", d)
		}
	}
	return err
}
