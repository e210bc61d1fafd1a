// Package secretcmd is `natron secret`, which encrypts values for a pillar repository.
package secretcmd

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/secret/seal"
)

const maxSecret = 16 << 20

// Command makes the command.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "secret", Usage: "encrypt a value for a pillar file", ArgsUsage: "key | encrypt | decrypt",
		Description: "key prints the master's public key, and first makes one if there is none.\n" +
			"encrypt reads a value from standard input, and prints it as YAML. decrypt does the reverse, on the master.\n\n" +
			"Examples:\n   natron secret key\n   natron secret encrypt --to age1... < password.txt",
		Flags: append(cli.ConfigFlags(),
			&urfave.StringSliceFlag{Name: "to", Usage: "encrypt to the public `KEY`, and not to this master's; may be repeated"},
			cli.Switch("raw", "keep a line break that ends a one-line value"),
		),
		Action: run,
	}
}

func run(c *urfave.Context) error {
	action := map[string]func(*urfave.Context) error{"key": printKey, "encrypt": encrypt, "decrypt": decrypt}[c.Args().First()]
	switch {
	case action == nil:
		return cli.Usagef("say what to do: key, encrypt or decrypt")
	case c.NArg() > 1:
		return cli.Usagef("give the value on standard input, as other users can see a command line")
	case c.Args().First() != "encrypt" && (c.IsSet("to") || c.IsSet("raw")):
		return cli.Usagef("--to and --raw are for encrypt")
	}
	return action(c)
}

func masterKeys(c *urfave.Context, read func(string) (seal.Keys, error)) (seal.Keys, error) {
	cfg, err := cli.LoadMaster(c)
	if err != nil {
		return nil, err
	}
	// A key that root made would be closed to the master.
	if err := cli.BecomeUser(&cfg.Common); err != nil {
		return nil, err
	}
	return read(cfg.AgeKeyPath())
}

func publicKey(c *urfave.Context, read func(string) (seal.Keys, error)) (string, error) {
	keys, err := masterKeys(c, read)
	if err != nil {
		return "", err
	}
	return keys.Public()
}

func printKey(c *urfave.Context) error {
	key, err := publicKey(c, seal.EnsureKeys)
	if err == nil {
		_, err = fmt.Fprintln(c.App.Writer, key)
	}
	return err
}

func encrypt(c *urfave.Context) error {
	recipients := c.StringSlice("to")
	if len(recipients) == 0 {
		key, err := publicKey(c, func(path string) (seal.Keys, error) {
			// Anywhere but on a master, a new key would give a value that no master can open.
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), "ca.key")); err == nil {
				return seal.EnsureKeys(path)
			}
			return seal.ReadKeys(path)
		})
		if err != nil {
			return fmt.Errorf("%w; run `natron secret key` on the master, and elsewhere pass what it prints to --to", err)
		}
		recipients = []string{key}
	}
	plain, err := readValue(c)
	if err != nil {
		return err
	}
	sealed, err := seal.Encrypt(plain, recipients)
	if err == nil {
		_, err = fmt.Fprintln(c.App.Writer, "!encrypted", sealed)
	}
	return err
}

// readValue drops the line break that echo or an editor adds to a password, but not a key file's last.
func readValue(c *urfave.Context) (plain []byte, err error) {
	if file, ok := c.App.Reader.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprint(c.App.ErrWriter, "Value: ")
		defer fmt.Fprintln(c.App.ErrWriter)
		plain, err = term.ReadPassword(int(file.Fd()))
	} else {
		plain, err = io.ReadAll(io.LimitReader(c.App.Reader, maxSecret+1))
	}
	if line, ended := bytes.CutSuffix(plain, []byte("\n")); ended && !c.Bool("raw") && utf8.Valid(line) && !bytes.ContainsAny(line, "\n\x00") {
		plain = bytes.TrimSuffix(line, []byte("\r"))
	}
	if err == nil && (len(plain) == 0 || len(plain) > maxSecret) {
		err = fmt.Errorf("the value on standard input must be from 1 byte to %d MiB", maxSecret>>20)
	}
	return plain, err
}

func decrypt(c *urfave.Context) error {
	keys, err := masterKeys(c, seal.ReadKeys)
	if err != nil {
		return err
	}
	sealed, err := io.ReadAll(io.LimitReader(c.App.Reader, 2*maxSecret))
	if err != nil {
		return err
	}
	plain, err := keys.Decrypt(string(bytes.TrimPrefix(bytes.TrimSpace(sealed), []byte("!encrypted"))))
	if err == nil {
		_, err = c.App.Writer.Write(plain)
	}
	return err
}
