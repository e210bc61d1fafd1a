// Package command starts programs and collects their output.
package command

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"
)

// Spec describes one program to run.
type Spec struct {
	Argv        []string // The program, found on the PATH that it will get, and its arguments.
	RawArgs     string   // Windows: text for the end of the command line, as it is, for a program with quoting rules of its own.
	Dir         string
	Env         []string // KEY=value, laid over the inherited environment.
	Unset       []string // Names to leave out of the inherited environment.
	CleanEnv    bool     // Inherit no environment.
	PrependPath string
	Stdin       io.Reader
	Stdout      io.Writer // If set, gets standard output in place of the Result.
	Tee         io.Writer // If set, also gets both outputs as they come, perhaps concurrently.
	MergeStderr bool      // Standard error goes where standard output does.
	RunAs       string    // The user to run as, with that user's groups, HOME and USER.
	Password    string    // Windows: that user's password. Without one the program has no credentials for the network.
	Group       string
	Umask       *fs.FileMode
	Timeout     time.Duration // When it passes, the whole process group is killed.
	Background  bool          // Return once started, and discard the output.
	CodePage    uint32        // Windows: the code page that cmd.exe runs in; UTF-8 if unset.
	Undecoded   bool          // Windows: leave output that is not UTF-8 as it is.
}

// Tool is the Spec for a system tool whose output is parsed: it runs in the C locale.
func Tool(argv ...string) Spec { return Spec{Argv: argv, Env: []string{"LC_ALL=C", "LANGUAGE=C"}} }

// Result is how a program ended.
type Result struct {
	Program  string
	PID      int
	Code     int
	Stdout   string
	Stderr   string
	TimedOut bool
}

// Err is nil if the program exited with 0, and otherwise says what it printed.
// It leaves out the arguments, environment and input, which can hold secrets.
func (r Result) Err() error {
	if r.TimedOut {
		return fmt.Errorf("%s timed out", r.Program)
	}
	if r.Code == 0 {
		return nil
	}
	said := strings.TrimSpace(r.Stderr)
	if said == "" {
		said = strings.TrimSpace(r.Stdout)
	}
	return fmt.Errorf("%s exited with %d: %s", r.Program, r.Code, said)
}

// Runner runs programs. System is the real one; tests replay recorded output.
type Runner interface {
	// Run fails only if the program could not be started or ctx ended; see Result.Err for the rest.
	// A program that is not installed gives an error that is exec.ErrNotFound.
	Run(ctx context.Context, spec Spec) (Result, error)
	// LookPath finds a program as Run would.
	LookPath(program string) (string, error)
}
