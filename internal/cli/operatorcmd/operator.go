// Package operatorcmd is `natron operator`, which gives people keys of their own.
package operatorcmd

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/trust"
	"github.com/natron-cm/natron/transport/pki"
)

// Command makes the command.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "operator", Usage: "add, list and remove operators", ArgsUsage: "add NAME | remove NAME | list",
		Description: "add writes a folder with a new key and a configuration, for `natron -c FOLDER` on any machine.\n" +
			"What an operator may do is listed in " + access.RulesFile + ", beside the master's configuration.\n\n" +
			"Example:\n   natron operator add ana --master salt.example.com",
		Flags: append(append(cli.ConfigFlags(), cli.OutputFlags()...),
			cli.Text("dir", "write the new operator's files to `FOLDER`, and not to ./NAME"),
			cli.Text("master", "the `HOST[:PORT]` at which the new operator reaches the master, or several with commas between them"),
		),
		Action: run,
	}
}

func run(c *urfave.Context) error {
	verb, name := c.Args().Get(0), c.Args().Get(1)
	if want, known := map[string]int{"add": 2, "remove": 2, "list": 1}[verb]; !known || c.NArg() != want {
		return cli.Usagef("say what to do: add NAME, remove NAME or list")
	}
	if verb != "add" && (c.IsSet("dir") || c.IsSet("master")) {
		return cli.Usagef("--dir and --master are for add")
	}
	cfg, err := cli.LoadMaster(c)
	if err != nil {
		return err
	}
	switch verb {
	case "add":
		return add(c, cfg, name)
	case "remove":
		_, err := client.Ask(c.Context, cfg, "operator.remove", name)
		return err
	}
	operators, err := client.Ask(c.Context, cfg, "operator.list")
	if err != nil {
		return err
	}
	printer, err := cli.NewPrinter(c, &cfg.Common)
	if err != nil {
		return err
	}
	defer printer.Close()
	return printer.Print(operators)
}

// add makes the key here, so that the master never has it.
func add(c *urfave.Context, cfg *config.Master, name string) error {
	dir := cmp.Or(c.String("dir"), name)
	settings, err := settingsFor(cfg, c.String("master"))
	if err != nil {
		return err
	}
	key, err := pki.NewKey()
	if err != nil {
		return err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	bundle := pki.Bundle{Key: key}
	if bundle.Certificates, err = certify(c, cfg, name, public); err != nil {
		return errors.Join(err, os.Remove(dir))
	}
	err = errors.Join(bundle.Write(filepath.Join(dir, pki.OperatorFile)), os.WriteFile(filepath.Join(dir, "master"), []byte(settings), 0o600),
		pki.WriteCertificate(filepath.Join(dir, "ca.crt"), bundle.Certificates[1]))
	if err == nil {
		_, err = fmt.Fprintf(c.App.Writer, "Give the folder %s to %s, and add their rules to %s.\n", dir, name, filepath.Join(cfg.Dir, access.RulesFile))
	}
	return err
}

// settingsFor makes the configuration of an operator who reaches the master at the given addresses, or else at its own.
func settingsFor(cfg *config.Master, given string) (settings string, err error) {
	names, port := strings.Split(cmp.Or(given, cfg.Interface), ","), cfg.RetPort
	switch {
	case cfg.External() && given == "":
		names = cfg.NATSServers
	case cfg.External():
		port = config.NATSPort
	case net.ParseIP(names[0]).IsUnspecified():
		if names[0], err = os.Hostname(); err != nil {
			return "", err
		}
	}
	addresses, err := config.Addresses(names, port)
	if err != nil {
		return "", cli.Usagef("--master: %v", err)
	}
	settings = "operator_file: " + pki.OperatorFile + "\n"
	if len(addresses) == 1 {
		host, port, err := net.SplitHostPort(addresses[0])
		return fmt.Sprintf("%sinterface: %q\nret_port: %s\n", settings, host, port), err
	}
	settings += "nats_servers:\n"
	for _, address := range addresses {
		settings += fmt.Sprintf("- %q\n", address)
	}
	return settings, nil
}

func certify(c *urfave.Context, cfg *config.Master, name string, publicKey []byte) ([]*x509.Certificate, error) {
	answer, err := client.Ask(c.Context, cfg, "operator.add", name, base64.StdEncoding.EncodeToString(publicKey))
	if err != nil {
		return nil, err
	}
	issued, err := trust.ReadAnswer[trust.Credentials](answer)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificates(append(issued.Certificate, issued.CA...))
}
