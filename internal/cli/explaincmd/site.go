package explaincmd

import (
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/validatecmd"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/explain"
)

const aboutHosts = "HOST is one of the inventory. With no inventory it is any name, on Debian or, as in web1@RHEL, on another platform.\n\n"

func hostFlags() []urfave.Flag {
	return append(validatecmd.SiteFlags(), cli.Text("dir C", "find the trees in `DIR`, and not in this folder"))
}

func open(c *urfave.Context) (*offline.Site, error) {
	return offline.Open(c.Context, validatecmd.SiteOptions(c, c.String("dir")))
}

// start takes the host from the first argument.
func start(c *urfave.Context) (*explain.Subject, error) {
	site, err := open(c)
	if err != nil {
		return nil, err
	}
	host, err := site.Host(c.Args().First())
	if err != nil {
		return nil, err
	}
	return explain.Start(c.Context, site, host), nil
}

// format reads --format. The first choice is the default.
func format(c *urfave.Context, choices ...string) (string, error) {
	switch given := c.String("format"); {
	case given == "":
		return choices[0], nil
	case slices.Contains(choices, given):
		return given, nil
	}
	return "", cli.Usagef("--format must be one of %s", strings.Join(choices, ", "))
}
