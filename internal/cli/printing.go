package cli

import (
	"io"
	"os"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/natron-cm/natron/internal/cli/live"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/config"
)

// OutputFlags are the flags of every command that prints results.
func OutputFlags() []urfave.Flag {
	return []urfave.Flag{
		Sets("output", Text("out output", "print as `FORMAT`: json, yaml, txt, nested, highstate, table, grouped or quiet")),
		Sets("output_indent", Text("out-indent output-indent", "indent json and yaml by `N` spaces; -1 for one line")),
		Text("out-file output-file", "write to `FILE`, not to standard output"),
		Switch("out-file-append output-file-append", "add to that file"),
		SetsTo("color", false, Switch("no-color no-colour", "use no colours")),
		SetsTo("color", true, Switch("force-color force-colour", "use colours even in a pipe")),
	}
}

// StateFlags are the flags of the commands that can print a state run.
func StateFlags() []urfave.Flag {
	return []urfave.Flag{
		Sets("state_output", Text("state-output state_output", "show states as `STYLE`: full, terse, mixed or changes")),
		Sets("state_verbose", Text("state-verbose state_verbose", "show unchanged states: `True` or False")),
		SetsTo("state_output_diff", true, Switch("output-diff", "show only states that changed or failed")),
	}
}

// Printer prints where and how a command's flags say.
type Printer struct {
	output.Printer
	file *os.File
}

// NewPrinter makes a command's printer, which the caller must close.
func NewPrinter(c *urfave.Context, cfg *config.Common) (*Printer, error) {
	p := &Printer{Printer: output.Printer{Output: cfg.Output, Out: c.App.Writer, Notes: c.App.ErrWriter}}
	if path := c.String("out-file"); path != "" {
		mode := os.O_TRUNC
		if c.Bool("out-file-append") {
			mode = os.O_APPEND
		}
		var err error
		// Results can hold secrets.
		if p.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600); err != nil {
			return nil, err
		}
		p.Out = p.file
	}
	_, p.Terminal = terminal(p.Out)
	if p.Color == nil && os.Getenv("NO_COLOR") != "" {
		p.Color = new(false)
	}
	return p, nil
}

// Close closes the output file, if there is one. Writes are not buffered, and report their own errors.
func (p *Printer) Close() {
	if p.file != nil {
		_ = p.file.Close()
	}
}

// ShowProgress starts a progress line under the printer's output. It is nil unless all goes to a terminal.
func (p *Printer) ShowProgress(c *urfave.Context) *live.Line {
	fd, ok := terminal(c.App.ErrWriter)
	if !ok || !p.Terminal || p.Format == "quiet" {
		return nil
	}
	line := live.Start(c.App.ErrWriter, func() int {
		if columns, _, _ := term.GetSize(fd); columns > 0 {
			return columns
		}
		return 80
	})
	p.Out, p.Notes = line.Above(p.Out), line.Above(p.Notes)
	return line
}

func terminal(w io.Writer) (fd int, ok bool) {
	file, ok := w.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd())) && takesEscapes(file.Fd())
}

// IsTerminal reports whether w is a terminal that takes escape sequences.
func IsTerminal(w io.Writer) bool {
	_, ok := terminal(w)
	return ok
}
