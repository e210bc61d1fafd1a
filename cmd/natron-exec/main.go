// Natron-exec is `natron exec` alone, and what the name salt leads to. With no broker, templates
// or states to load, it starts sooner, which is much of the time of a short job.
package main

import (
	"os"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/execcmd"
)

func main() {
	os.Exit(cli.Program{Name: "natron-exec", Default: "exec", Commands: []*urfave.Command{execcmd.Command()}}.Main())
}
