//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/test/built"
)

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/cases/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			layOut(t, archive).play()
		})
	}
}

func (w world) play() {
	var transcript []string
	var printed string
	before := w.snapshot()
	for _, step := range w.lines("run") {
		line, anyFailure := strings.CutPrefix(step, "! ")
		code, stdout, stderr := w.call(w.words(line))
		answer := w.describe(code, stdout, stderr, strings.Contains(line, "state."))
		if anyFailure && code != 0 {
			answer = []string{"fails"}
		}
		after := w.snapshot()
		transcript = slices.Concat(transcript, []string{"$ " + step}, answer, differences(before, after))
		before, printed = after, printed+stdout+"\n"+stderr+"\n"
	}
	w.compare(strings.NewReplacer(w.top+"/work", "@WORK@", w.top, "@CASE@").Replace(strings.Join(transcript, "\n")))
	for section, wanted := range map[string]bool{"must mention": true, "must not mention": false} {
		for _, text := range w.lines(section) {
			if strings.Contains(printed, text) != wanted {
				w.Errorf("%s %q", section, text)
			}
		}
	}
	if w.Failed() {
		w.Log(printed)
	}
}

func (w world) compare(transcript string) {
	want, got := w.lines("expected"), strings.Split(transcript, "\n")
	for i := range min(len(want), len(got)) {
		if regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want[i]), "<any>", ".*") + "$").MatchString(got[i]) {
			got[i] = want[i]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.Errorf("transcript (-want +got):\n%s", diff)
	}
}

func (w world) call(words []string) (code int, stdout, stderr string) {
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, built.Program("compat/salt-call"), append([]string{"-c", w.top + "/etc", "--local", "--out=json", "--retcode-passthrough"}, words...)...)
	var out, errs strings.Builder
	command.Dir, command.Stdout, command.Stderr = w.top+"/home", &out, &errs
	command.Env = []string{
		"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin", "HOME=" + w.top + "/home", "TMPDIR=" + w.top + "/tmp",
		"LC_ALL=C.UTF-8", "TZ=UTC", "AWS_EC2_METADATA_DISABLED=true",
	}
	if err := command.Run(); command.ProcessState.ExitCode() < 0 {
		w.Fatalf("salt-call %q: %v", words, err)
	}
	return command.ProcessState.ExitCode(), out.String(), errs.String()
}

func (w world) dump(v value.Value) string {
	text, err := value.AppendJSON(nil, v, value.JSONOptions{SortKeys: true})
	w.check(err)
	return string(text)
}

// describe reduces a call's output to the lines that are compared.
func (w world) describe(code int, stdout, stderr string, stateFunction bool) []string {
	lines := []string{fmt.Sprint("exit ", code)}
	parsed, _ := value.ParseJSON(stdout)
	document, _ := parsed.(*value.Map)
	answer, answered := document.Get("local")
	if !answered {
		if code == 0 || stdout+stderr == "" || strings.Contains(stderr, "\ngoroutine ") {
			w.Fatalf("crashed or gave no answer (exit %d): %s%s", code, stdout, stderr)
		}
		return append(lines, "error, not as JSON")
	}
	if states := w.describeStates(answer); states != nil {
		return append(lines, states...)
	}
	if kind := value.TypeName(answer); code != 0 && stateFunction && value.Truthy(answer) && (kind == "list" || kind == "str") {
		return append(lines, "error")
	}
	return append(lines, "value "+w.dump(answer))
}

func (w world) describeStates(answer value.Value) (lines []string) {
	results, _ := answer.(*value.Map)
	byNumber := map[int]string{}
	for key, result := range results.All() {
		fields, _ := result.(*value.Map)
		number, ok := fields.At("__run_num__").(int)
		if !ok {
			return nil
		}
		effect := "unchanged"
		if changes, _ := fields.At("changes").(*value.Map); changes.Len() > 0 {
			// Whether Salt lists a new file's mode is an accident.
			if changes.Has("newfile") || changes.At("diff") == "New file" {
				changes.Delete("mode")
			}
			effect = "changed " + w.dump(value.ListOf(slices.Sorted(changes.Names())))
		}
		byNumber[number] += fmt.Sprint(key, " ", w.dump(fields.At("result")), " ", effect)
	}
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		lines = append(lines, byNumber[number])
	}
	return lines
}

// snapshot describes every path under work/.
func (w world) snapshot() map[string]string {
	work, tree := w.top+"/work/", map[string]string{}
	w.check(filepath.Walk(work, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != work {
			tree[strings.TrimPrefix(path, work)] = w.describePath(path, info)
		}
		return err
	}))
	return tree
}

func (w world) describePath(path string, info fs.FileInfo) string {
	mode := fmt.Sprintf("%o", info.Sys().(*syscall.Stat_t).Mode&0o7777)
	if info.IsDir() {
		return "directory " + mode
	} else if target, err := os.Readlink(path); err == nil {
		return "link -> " + target
	}
	data, err := os.ReadFile(path)
	w.check(err)
	parts := []string{"file " + mode}
	for _, line := range regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`).FindAll(data, -1) {
		parts = append(parts, w.dump(escapeInvalid(line)))
	}
	if len(parts) > 2 {
		return strings.Join(parts, "\n    ")
	}
	return strings.Join(parts, " ")
}

func escapeInvalid(data []byte) string {
	var text []byte
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			text = fmt.Appendf(text, `\x%02x`, data[0])
		} else {
			text = append(text, data[:size]...)
		}
		data = data[size:]
	}
	return string(text)
}

func differences(before, after map[string]string) (lines []string) {
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if after[path] == "" {
			lines = append(lines, "- "+path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(after)) {
		if after[path] != before[path] {
			lines = append(lines, "+ "+path+" "+after[path])
		}
	}
	return lines
}
