//go:build unix

package command

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// bashHost is a folder of programs and files to type lines at.
type bashHost struct{ bash, folder string }

func newBashHost(t *testing.T) bashHost {
	bash, err := exec.LookPath("bash")
	if err != nil || !isBash(bash) {
		t.Skip("needs the system's bash")
	}
	h := bashHost{bash, t.TempDir()}
	shadow := "#!/bin/sh\necho not the builtin\n"
	for name, text := range map[string]string{
		"show": "#!/bin/sh\nprintf '[%s]' \"$0\" \"$@\" \"$PWD\"; cat; exit 3\n", "bare": "echo no first line\n",
		"die": "#!/bin/sh\nkill $$\n", "orphan": "#!/no/such/interpreter\n", "startup": "echo first\n",
		"echo": shadow, "test": shadow, "pwd": shadow, "time": shadow, "a=b": shadow, "%1": shadow,
	} {
		if err := os.WriteFile(filepath.Join(h.folder, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(".", filepath.Join(h.folder, "link")); err != nil {
		t.Fatal(err)
	}
	return h
}

func (h bashHost) spec(line string, env ...string) Spec {
	return Spec{
		Argv: Shell(h.bash, line), Dir: filepath.Join(h.folder, "link"), CleanEnv: true, PrependPath: h.folder,
		Env: env, Stdin: strings.NewReader("input"),
	}
}

func TestPlainLinesSkipBashAndNoOthers(t *testing.T) {
	h := newBashHost(t)
	for line, want := range map[string]bool{
		"show": true, "\tshow  -a 'b $c' \"d\"'' e=f ": true, h.folder + "/show": true, "echo a b": true, "test -f show": true, "true": true,
		"show $A": false, `show "$A"`: false, "show *": false, "show ~": false, "show {a,b}": false, "show; show": false, "show\nshow": false,
		"show #a": false, `show \a`: false, "show 'a": false, "A=b show": false, "./show": false, "missing": false, " ": false,
		"echo -n a": false, "test -v A": false, "test -x show": false, "'[' -v A ']'": false, "pwd": false, "time show": false,
	} {
		if _, got := pastBash(h.spec(line)); got != want {
			t.Errorf("%q skips bash: %t", line, got)
		}
	}
	for _, variable := range []string{"BASH_ENV=startup", "BASH_FUNC_show%%=() { :; }", "SSH_CLIENT=a", "PATH=.:/bin"} {
		if _, got := pastBash(h.spec("show", variable)); got {
			t.Errorf("bash is skipped with %s", variable)
		}
	}
	for _, name := range []string{"rbash", "zsh"} {
		spec := h.spec("show")
		spec.Argv[0] = filepath.Join(h.folder, name)
		if err := os.Symlink(h.bash, spec.Argv[0]); err != nil {
			t.Fatal(err)
		}
		if _, got := pastBash(spec); got {
			t.Errorf("%s is skipped", name)
		}
	}
}

func TestEveryWordOfBashIsKnown(t *testing.T) {
	listed, err := exec.Command(newBashHost(t).bash, "-c", "compgen -b -k").Output()
	if err != nil {
		t.Fatal(err)
	}
	for word := range strings.FieldsSeq(string(listed)) {
		// In quotes a keyword is a plain word, but a builtin is still one.
		if (plainLine().MatchString(word) || word == "[") && !isBashWord(word) {
			t.Errorf("%s is missing", word)
		}
	}
}

func TestALineGivesWhatBashWouldGive(t *testing.T) {
	h := newBashHost(t)
	first := rapid.SampledFrom([]string{
		"show", "'show'", h.folder + "/show", "./show", "bare", "die", "orphan", "missing", "printenv", "echo", "test -f", "test -d",
		"test -L", "test -x", "true", "false", "pwd", "a=b", "%1", "''",
	})
	word := rapid.OneOf(
		rapid.SampledFrom([]string{"show", "link", "-n", "--help", "''", `"a b"`, `'$A *'`, `'a\nb'`, "'é\n'", "$A", "sh*", "~"}),
		rapid.StringMatching(`[a./:,+@%='"-]{1,4}`))
	variable := rapid.SampledFrom([]string{
		"A=b", "SHLVL=2", "PWD=/", "PWD=" + h.folder + "/link", "_=old", "BASH_ENV=startup", "PS1=$", "SHELLOPTS=xtrace",
		"BASH_FUNC_show%%=() { echo function; }", "PATH=.:/usr/bin:/bin", "POSIXLY_CORRECT=1", "a.b=c",
	})
	rapid.Check(t, func(rt *rapid.T) {
		line := strings.Join(append([]string{first.Draw(rt, "first")}, rapid.SliceOfN(word, 0, 2).Draw(rt, "words")...), " ")
		env := rapid.SliceOfN(variable, 0, 2).Draw(rt, "variables")
		sameAsBash(rt, func() Spec { return h.spec(line, env...) })
	})
}

func sameAsBash(t rapid.TB, spec func() Spec) {
	got, err := System{}.Run(context.Background(), spec())
	want, wantErr := run(context.Background(), spec())
	line := spec().Argv[2]
	for _, result := range []*Result{&got, &want} {
		if result.PID = 0; line == "printenv" { // The order of variables means nothing.
			result.Stdout = strings.Join(slices.Sorted(strings.Lines(result.Stdout)), "")
		}
	}
	if err != nil || wantErr != nil || got != want {
		t.Errorf("%q with %q gave %+v, %v; bash gave %+v, %v", line, spec().Env, got, err, want, wantErr)
	}
}

func TestEveryVariableOfBashReachesAProgramAsItWouldThroughBash(t *testing.T) {
	h := newBashHost(t)
	listed, err := run(t.Context(), h.spec("compgen -v"))
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(listed.Stdout + " OLDPWD LC_ALL LC_CTYPE LANG LD_PRELOAD HOME ENV CDPATH") {
		for _, text := range []string{"", "7", "007", "1000", "/missing", h.folder, h.folder + "/link/."} {
			spec := func() Spec { return h.spec("printenv", name+"="+text) }
			if _, skips := pastBash(spec()); skips {
				sameAsBash(t, spec)
			}
		}
	}
}

func TestTheWorkingFolderHasTheNameThatBashGivesIt(t *testing.T) {
	h := newBashHost(t)
	t.Chdir(filepath.Join(h.folder, "link"))
	for _, dir := range []string{"", ".", "..", "link", h.folder + "/", h.folder + "/link/.."} {
		sameAsBash(t, func() Spec {
			spec := h.spec("printenv PWD")
			spec.Dir = dir
			return spec
		})
	}
}

func TestAWrapperNamedBashIsRun(t *testing.T) {
	h := newBashHost(t)
	h.bash = filepath.Join(h.folder, "bash")
	if err := os.WriteFile(h.bash, []byte("#!/bin/sh\necho wrapped\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got, err := (System{}).Run(t.Context(), h.spec("true")); got.Stdout != "wrapped\n" || isBinary(h.bash) {
		t.Errorf("got %+v, %v", got, err)
	}
}
