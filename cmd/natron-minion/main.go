// Natron-minion is all that a managed host needs, with no NATS server in it. Started under
// the name salt-minion or salt-call, it is that command.
package main

import (
	"os"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/minioncmd"
)

func main() {
	os.Exit(cli.Program{
		Name:     "natron-minion",
		Default:  "minion",
		Commands: []*urfave.Command{minioncmd.Minion(), minioncmd.Call()},
	}.Main())
}
