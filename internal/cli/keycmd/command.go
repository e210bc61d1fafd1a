// Package keycmd is `natron key` and salt-key.
package keycmd

import (
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/config"
)

const description = `Verbs:
   list [STATE]       names by state: accepted, pending, rejected, denied or all
   show [NAME...]     fingerprints, dates, and requested and trusted facts
   finger [NAME...]   fingerprints; master.pub is the CA's, for master_finger
   print [NAME...]    public keys
   accept NAME...     accept pending keys, with the trusted facts that they ask for
   reject NAME...     reject pending keys
   delete NAME...     forget keys, and cut their connections
   changes [NAME...]  how minions' grains differ from the approved ones
   approve NAME...    approve those grains, so that pillar follows them
   token              make a join token, for a new minion's join_token setting
   tokens             list the join tokens that can still be used
   revoke-token ID    end a join token
   rotate-ca          give the CA a new key; minions renew by themselves

A NAME may be a glob. Every verb also works while the master is down.

Examples:
   natron key accept 'web*'
   natron key token --ttl 2h --uses 20 --match 'db*' --fact pp_role=db`

// Command returns the command.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "key", Usage: "manage minions' keys", ArgsUsage: "[VERB [NAME...]]", Description: description,
		Flags: slices.Concat([]urfave.Flag{
			cli.Text("list l", "list the keys in `STATE`"), cli.Switch("list-all L", "list all keys"),
			cli.Text("accept a", "accept the keys that match `GLOB`"), cli.Switch("accept-all A", "accept all pending keys"),
			cli.Text("reject r", "reject the keys that match `GLOB`"), cli.Switch("reject-all R", "reject all pending keys"),
			cli.Text("delete d", "delete the keys that match `GLOB`"), cli.Switch("delete-all D", "delete all keys"),
			cli.Text("finger f", "print the fingerprints that match `GLOB`"), cli.Switch("finger-all F", "print all fingerprints"),
			cli.Text("print p", "print the public keys that match `GLOB`"), cli.Switch("print-all P", "print all public keys"),
			cli.Switch("all", "stands for the NAME '*'"),
			cli.Switch("include-all", "accept rejected keys too, or reject accepted ones"),
			cli.Switch("include-accepted", "reject accepted keys too"),
			cli.Switch("include-rejected", "accept rejected keys too"),
			cli.Switch("include-denied", "accept or reject denied keys too"),
			cli.Text("only", "accept, reject or delete only the keys in `STATE`"),
			cli.Switch("grains", "show: add the grains that are approved with each key"),
			cli.Switch("yes y", "do not ask"), cli.Switch("quiet q", "print nothing but errors"),
			cli.Text("ttl", "token: last for `TIME`, such as 30m or 7d (default: 1h)"),
			&urfave.IntFlag{Name: "uses", Value: 1, Usage: "token: admit `N` keys"},
			cli.Text("match", "token: admit only names that match `GLOB`"),
			&urfave.StringSliceFlag{Name: "fact", KeepSpace: true, Usage: "token: give the trusted fact `NAME=VALUE`"},
			cli.Text("master", "token: minions reach the master at `HOST[:PORT]`"),
			cli.Text("rotate-aes-key", "has no effect: minions share no key"),
			cli.Sets("user", cli.Text("user u", "work on the keys as `USER`, whom the master runs as")),
			cli.Unsupported("gen-keys gen-keys-dir keysize gen-signature priv signature-path pub auto-create preserve-minions"),
		}, cli.ConfigFlags(), cli.OutputFlags()),
		Action: run,
	}
}

// verb is one thing that the command does.
type verb struct {
	least, most int // Operands; most is -1 for any number.
	options     string
	run         func(*session) error
}

const (
	decisionOptions = "only include-all include-accepted include-rejected include-denied"
	tokenOptions    = "ttl uses match fact master"
)

func verbs() map[string]verb {
	return map[string]verb{
		"list":         {0, 1, "", (*session).list},
		"show":         {0, -1, "grains", (*session).show},
		"finger":       {0, -1, "", (*session).finger},
		"print":        {0, -1, "", (*session).print},
		"accept":       {1, -1, decisionOptions, (*session).decide},
		"reject":       {1, -1, decisionOptions, (*session).decide},
		"delete":       {1, -1, decisionOptions, (*session).decide},
		"changes":      {0, -1, "", (*session).changes},
		"approve":      {1, -1, "", (*session).approve},
		"token":        {0, 0, tokenOptions, (*session).token},
		"tokens":       {0, 0, "", (*session).tokens},
		"revoke-token": {1, 1, "", (*session).revokeToken},
		"rotate-ca":    {0, 0, "", (*session).rotateCA},
	}
}

// session is one run of the command.
type session struct {
	*urfave.Context
	verb     string
	operands []string
	byFlag   bool // The verb was given as one of Salt's flags.
	cfg      *config.Master
	out      *cli.Printer
}

func run(c *urfave.Context) (err error) {
	s := &session{Context: c}
	v, err := s.chooseVerb()
	if err != nil {
		return err
	}
	if s.cfg, err = cli.LoadMaster(c); err != nil {
		return err
	}
	if s.out, err = cli.NewPrinter(c, &s.cfg.Common); err != nil {
		return err
	}
	defer s.out.Close()
	if c.Bool("quiet") {
		s.out.Format = "quiet"
	}
	// Files that root made would be closed to the master.
	if err := cli.BecomeUser(&s.cfg.Common); err != nil {
		return err
	}
	return v.run(s)
}

func (s *session) chooseVerb() (verb, error) {
	var given [][]string
	if s.Args().Present() {
		given = append(given, s.Args().Slice())
	}
	for _, name := range []string{"list", "accept", "reject", "delete", "finger", "print"} {
		if s.IsSet(name) {
			given, s.byFlag = append(given, []string{name, s.String(name)}), true
		}
		if s.Bool(name + "-all") {
			given, s.byFlag = append(given, []string{name, "*"}), true
		}
	}
	switch {
	case len(given) == 0:
		given = [][]string{{"list"}}
	case len(given) == 2 && len(given[0]) == 1 && given[0][0] == given[1][0]: // As in: accept -A
		given = given[1:]
	case len(given) > 1:
		return verb{}, cli.Usagef("%s and %s cannot be done at once; quote a glob, or separate names with commas", given[0][0], given[1][0])
	}
	s.verb, s.operands = given[0][0], given[0][1:]
	if s.Bool("all") {
		if len(s.operands) > 0 {
			return verb{}, cli.Usagef("give --all or a name, not both")
		}
		s.operands = []string{"*"}
	}
	v, known := verbs()[s.verb]
	switch {
	case !known:
		return v, cli.Usagef("there is no verb %q", s.verb)
	case len(s.operands) < v.least:
		return v, cli.Usagef("%s needs a name", s.verb)
	case v.most >= 0 && len(s.operands) > v.most:
		return v, cli.Usagef("%s does not take %q", s.verb, s.operands[v.most])
	}
	for option := range strings.FieldsSeq(decisionOptions + " grains " + tokenOptions) {
		if s.IsSet(option) && !slices.Contains(strings.Fields(v.options), option) {
			return v, cli.Usagef("%s does not take --%s", s.verb, option)
		}
	}
	return v, nil
}

// match joins the operands as the runners take them.
func (s *session) match() string {
	if len(s.operands) == 0 {
		return "*"
	}
	return strings.Join(s.operands, ",")
}
