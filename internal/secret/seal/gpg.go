package seal

import (
	"context"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
)

const (
	gpgBegin = "-----BEGIN PGP MESSAGE-----"
	gpgEnd   = "-----END PGP MESSAGE-----"
)

// CutGPG finds the first PGP message in a text.
func CutGPG(text string) (before, message, after string, found bool) {
	before, rest, begun := strings.Cut(text, gpgBegin)
	body, after, ended := strings.Cut(rest, gpgEnd)
	// Salt's users also write a message on one line, with \n for its line breaks.
	return before, gpgBegin + strings.ReplaceAll(body, `\n`, "\n") + gpgEnd + "\n", after, begun && ended
}

// DecryptGPG opens a message with the keys of a GnuPG home. It runs gpg, as Salt
// does, so that agents, smart cards and every keyring format work as they did.
func DecryptGPG(ctx context.Context, h host.Reader, home, message string) (string, error) {
	spec := command.Tool("gpg", "--homedir", home, "--batch", "--no-tty", "--quiet", "--decrypt")
	spec.Stdin, spec.Timeout = strings.NewReader(message), time.Minute
	return h.Output(ctx, spec)
}
