package cli

import (
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/cliarg"
	"github.com/natron-cm/natron/internal/value"
)

// RequestFlags are the flags of the commands that call a function.
func RequestFlags() []urfave.Flag {
	return slices.Concat(ConfigFlags("l"), OutputFlags(), StateFlags(), []urfave.Flag{
		Switch("doc d documentation", "describe functions, and call none"),
		Text("no-parse", "keep the values of these comma-separated `KEYS` as text"),
		Switch("args-stdin", "read more arguments from standard input, one a line"),
	})
}

// SpendMemoryOnSpeed makes a command that is soon over collect its garbage less often, unless GOGC says how often.
func SpendMemoryOnSpeed() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

// Request reads a function's name and its arguments.
func Request(c *urfave.Context, words []string) (call.Request, error) {
	if c.Bool("args-stdin") {
		text, err := io.ReadAll(c.App.Reader)
		if err != nil {
			return call.Request{}, err
		}
		for line := range strings.Lines(string(text)) {
			words = append(words, strings.TrimRight(line, "\r\n"))
		}
	}
	if c.Bool("doc") {
		return call.Request{Function: "sys.doc", Args: value.ListOf(words).Items}, nil
	}
	if len(words) == 0 {
		return call.Request{}, Usagef("name a function; -d lists them")
	}
	if !strings.Contains(words[0], ".") {
		return call.Request{}, Usagef("%q is not a function, which has the form module.name; -d lists them", words[0])
	}
	request := call.Request{Function: words[0]}
	request.Args, request.Kwargs = cliarg.Parse(words[1:], strings.Split(c.String("no-parse"), ",")...)
	return request, nil
}
