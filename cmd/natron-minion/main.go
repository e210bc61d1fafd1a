// Natron-minion is all that a managed host needs, with no NATS server in it. Started under
// the name salt-minion or salt-call, it is that command.
package main

import (
	"os"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/doctor"
	"github.com/natron-cm/natron/internal/cli/minioncmd"
	"github.com/natron-cm/natron/internal/cli/selfcmd"
)

func main() {
	os.Exit(cli.Program{
		Name:    "natron-minion",
		Default: "minion",
		Commands: append([]*urfave.Command{
			minioncmd.Minion(), minioncmd.Call(), doctor.Command("natron-minion", minioncmd.Doctor()),
			selfcmd.Completion("natron-minion"), selfcmd.Version("natron-minion"),
		}, minioncmd.SystemCommands()...),
		Completers: map[string]cli.Completer{"call": minioncmd.CompleteCall, "completion": selfcmd.CompleteShell},
	}.Main())
}
