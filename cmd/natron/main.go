// Natron is the master and the operator's commands. Started under the name salt, salt-key,
// salt-run or salt-master, it is that command.
package main

import (
	"os"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/backupcmd"
	"github.com/natron-cm/natron/internal/cli/clustercmd"
	"github.com/natron-cm/natron/internal/cli/demo"
	"github.com/natron-cm/natron/internal/cli/doctor"
	"github.com/natron-cm/natron/internal/cli/execcmd"
	"github.com/natron-cm/natron/internal/cli/explaincmd"
	"github.com/natron-cm/natron/internal/cli/initcmd"
	"github.com/natron-cm/natron/internal/cli/keycmd"
	"github.com/natron-cm/natron/internal/cli/mastercmd"
	"github.com/natron-cm/natron/internal/cli/migratecmd"
	"github.com/natron-cm/natron/internal/cli/minioncmd"
	"github.com/natron-cm/natron/internal/cli/natscmd"
	"github.com/natron-cm/natron/internal/cli/operatorcmd"
	"github.com/natron-cm/natron/internal/cli/secretcmd"
	"github.com/natron-cm/natron/internal/cli/selfcmd"
	"github.com/natron-cm/natron/internal/cli/validatecmd"
)

func main() {
	os.Exit(cli.Program{
		Name:  "natron",
		Usage: "remote execution and configuration management",
		Description: "natron TARGET FUNCTION is short for natron exec TARGET FUNCTION.\n\n" +
			"Examples:\n   natron demo\n   natron '*' state.apply test=True\n   natron call --help",
		Default: "exec",
		Commands: []*urfave.Command{
			execcmd.Command(), mastercmd.Run(), mastercmd.Status(), minioncmd.Call(),
			keycmd.Command(), operatorcmd.Command(), secretcmd.Command(), backupcmd.Backup(), backupcmd.Restore(), clustercmd.Command(), natscmd.Command(),
			mastercmd.Master(), minioncmd.Minion(), doctor.Command("natron", minioncmd.Doctor(), mastercmd.Doctor()),
			demo.Command(), initcmd.Command(), validatecmd.Command(), migratecmd.Command(),
			explaincmd.Diff(), explaincmd.Render(), explaincmd.Explain(), explaincmd.Graph(), explaincmd.Schema(),
			selfcmd.Completion("natron"), selfcmd.Version("natron"),
		},
		Completers: map[string]cli.Completer{
			"exec": mastercmd.CompleteExec, "run": mastercmd.CompleteRun, "status": mastercmd.CompleteMinion,
			"call": minioncmd.CompleteCall, "key": keycmd.Complete,
			"operator": cli.FirstOf("add", "remove", "list"), "secret": cli.FirstOf("key", "encrypt", "decrypt"),
			"cluster": cli.FirstOf("init", "status", "remove"), "doctor": cli.FirstOf("master", "minion"), "completion": selfcmd.CompleteShell,
		},
	}.Main())
}
