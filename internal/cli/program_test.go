package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"
	"pgregory.net/rapid"
)

// echo runs a command line through a program whose commands print what they got.
func echo(t *testing.T, argv ...string) string {
	command := func(name string, flags ...urfave.Flag) *urfave.Command {
		return &urfave.Command{Name: name, Flags: flags, Action: func(c *urfave.Context) error {
			_, err := fmt.Fprintf(c.App.Writer, "%s c=%s G=%v l=%s %q", name, c.String("config-dir"), c.Bool("grain"), c.String("list"), c.Args().Slice())
			return err
		}}
	}
	program := Program{Name: "natron", Default: "exec", Commands: []*urfave.Command{
		command("exec", Text("config-dir c", ""), Switch("grain G", ""), Switch("grain-pcre", ""), Unsupported("batch b")),
		command("key", Text("config-dir c", ""), Text("list l", "")),
	}}
	var out strings.Builder
	if code := program.Run(t.Context(), argv, Streams{Out: &out, Err: &out}); code != 0 {
		return fmt.Sprint(code, " ", out.String())
	}
	return out.String()
}

func TestCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"natron web f -c d":              `exec c=d G=false l= ["web" "f"]`,
		"natron -Gcd web f":              `exec c=d G=true l= ["web" "f"]`,
		"natron web --conf=d f -5 -":     `exec c=d G=false l= ["web" "f" "-5" "-"]`,
		"natron web -c a --config-dir b": `exec c=b G=false l= ["web"]`,
		"natron web -- f -G -- --help":   `exec c= G=false l= ["web" "f" "-G" "--" "--help"]`,
		"natron -c key web":              `exec c=key G=false l= ["web"]`,
		"natron -l all -c d key":         `key c=d G=false l=all []`,
		"natron exec key f":              `exec c= G=false l= ["key" "f"]`,
		"natron help test.ping":          `exec c= G=false l= ["help" "test.ping"]`,
		"/bin/salt key f":                `exec c= G=false l= ["key" "f"]`,
		"salt-key.exe -lall":             `key c= G=false l=all []`,
		"natron web --gra":               "64 natron: --gra is the start of more than one option",
		"natron web --grian":             "64 natron: no such option: --grian; did you mean --grain?",
		"natron web -Gx":                 "64 natron: no such option: -x",
		"natron web -b 5":                "64 natron: -b is one of Salt's options",
		"natron web --grain=maybe":       "64 natron: invalid boolean",
	} {
		if got := echo(t, strings.Fields(line)...); !strings.HasPrefix(got, want) {
			t.Errorf("%s:\ngot  %s\nwant %s", line, got, want)
		}
	}
}

func TestAFlagMayStandAnywhere(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		operands := rapid.SliceOf(rapid.StringMatching(`([a-z=*é ][ -~]*)?`)).Draw(r, "operands")
		dir := rapid.String().Draw(r, "dir")
		words := slices.Insert(slices.Clone(operands), rapid.IntRange(0, len(operands)).Draw(r, "at"), "-c", dir)
		if got, want := echo(t, append([]string{"salt"}, words...)...), fmt.Sprintf("exec c=%s G=false l= %q", dir, operands); got != want {
			r.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestAFailureNeverExitsAsSuccess(t *testing.T) {
	if got := report(t.Context(), nil, "natron", Exit(256)); got != ExitFailure {
		t.Errorf("got %d", got)
	}
}
