package secretcmd

import (
	"path/filepath"
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/cli"
)

func TestEncryptMakesAKeyOnlyOnAMaster(t *testing.T) {
	dir := t.TempDir()
	calltest.WriteFiles(t, dir, map[string]string{"master": "root_dir: " + dir + "\npki_dir: pki"})
	secret := func(verb, stdin string) (string, int) {
		var out strings.Builder
		program := cli.Program{Name: "natron", Commands: []*urfave.Command{Command()}}
		code := program.Run(t.Context(), []string{"natron", "secret", verb, "-c", dir}, cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &out})
		return out.String(), code
	}
	if said, code := secret("encrypt", "hunter2"); code == 0 || !strings.Contains(said, "--to") {
		t.Errorf("away from a master: exit %d, %s", code, said)
	}
	calltest.WriteFiles(t, filepath.Join(dir, "pki"), map[string]string{"ca.key": ""})
	sealed, _ := secret("encrypt", "hunter2")
	if plain, code := secret("decrypt", sealed); code != 0 || plain != "hunter2" {
		t.Errorf("on a master: exit %d, %s", code, plain)
	}
}
