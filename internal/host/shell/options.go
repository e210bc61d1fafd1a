// Package shell runs the command lines and scripts that users write, with Salt's options.
// The cmd functions, the cmd states and onlyif all go through it.
package shell

import (
	"errors"
	"fmt"
	"io"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// Options say how a command runs.
type Options struct {
	Cwd               string      `arg:"cwd"`                                // The working folder; the user's home if unset.
	Stdin             *string     `arg:"stdin,secret"`                       // Text for standard input, in which \n is a line break.
	RunAs             string      `arg:"runas"`                              // The user to run as.
	Password          args.Text   `arg:"password,secret"`                    // That user's password, on Windows. Without it, the command has no credentials for the network.
	Group             string      `arg:"group"`                              // The group to run as.
	Shell             string      `arg:"shell"`                              // The shell, such as /bin/bash, powershell or pwsh; the shell grain if unset.
	Env               Environment `arg:"env,secret"`                         // Variables to add: a mapping, or a list of them.
	CleanEnv          bool        `arg:"clean_env"`                          // Inherit no variables.
	PrependPath       string      `arg:"prepend_path"`                       // Folders to put before PATH.
	Umask             *args.Mode  `arg:"umask"`                              // The command's umask.
	Timeout           float64     `arg:"timeout"`                            // Seconds after which the command and its children are killed.
	Background        bool        `arg:"bg"`                                 // Start the command and do not wait for it.
	Root              string      `arg:"root"`                               // A folder to chroot into first.
	HideOutput        bool        `arg:"hide_output"`                        // Leave the output out of the result.
	Rstrip            bool        `arg:"rstrip" default:"true"`              // Drop white space from the end of the output.
	ResetSystemLocale bool        `arg:"reset_system_locale" default:"true"` // Run in the C locale.
	StdinRawNewlines  bool        `arg:"stdin_raw_newlines"`                 // Leave \n in stdin as it is.
	SuccessRetcodes   []int       `arg:"success_retcodes"`                   // Exit codes that count as 0.
	SuccessStdout     []string    `arg:"success_stdout"`                     // The exit code counts as 0 if standard output holds one of these.
	SuccessStderr     []string    `arg:"success_stderr"`                     // The same for standard error.
	EncodedCmd        bool        `arg:"encoded_cmd"`                        // The command is for PowerShell, in UTF-16LE and base64.
	OutputEncoding    string      `arg:"output_encoding"`                    // The encoding of the output, such as cp1251.
	WindowsCodepage   int         `arg:"windows_codepage"`                   // The code page that cmd.exe runs in; 65001, which is UTF-8, if unset.

	NoShell     bool // Split the line into words and run those, as python_shell=False asks.
	MergeStderr bool
	Tee         io.Writer // Gets the output as it comes, unless that is hidden.

	// Natron logs no command's output, and needs no terminal to read it.
	_ struct{} `inert:"output_loglevel,use_vt,quiet"`
}

// OrShell returns the options with a shell for when they name none.
func (o Options) OrShell(shell string) Options {
	if o.Shell == "" && shell != "/sbin/nologin" && shell != "/usr/sbin/nologin" {
		o.Shell = shell
	}
	return o
}

// Environment is a list of NAME=value.
type Environment []string

// DecodeArg implements args.Decoder. Its errors quote nothing, as values may be secret.
func (e *Environment) DecodeArg(v value.Value, _ string) error {
	malformed := errors.New("want a mapping of names to values, or a list of such mappings")
	if text, ok := v.(string); ok {
		parsed, err := saltyaml.Load(text, nil)
		if err != nil {
			return malformed
		}
		v = parsed
	}
	groups, ok := value.Sequence(v)
	if !ok && v != nil {
		groups = []value.Value{v}
	}
	for _, group := range groups {
		variables, ok := group.(*value.Map)
		if !ok {
			return malformed
		}
		for _, variable := range variables.Entries() {
			var text args.Text
			if flag, ok := variable.Value.(bool); ok {
				text = args.Text(value.Str(flag)) // True or False however it is spelt, as scripts written for Salt expect.
			} else if variable.Value != nil {
				if err := text.DecodeArg(variable.Value, args.TypedText(variable.Origin)); err != nil {
					return fmt.Errorf("%s: %w", value.Str(variable.Key), err)
				}
			}
			*e = append(*e, value.Str(variable.Key)+"="+string(text))
		}
	}
	return nil
}
