package validate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/offline/validate"
)

const windowsExample = "../../../examples/windows"

func TestSlipsInAnACLAreReportedAtTheirLine(t *testing.T) {
	const sls = "states/site/init.sls"
	original, err := os.ReadFile(filepath.Join(windowsExample, sls))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ from, to, want string }{
		{"rights: modify", "rights: modfy", `a folder has no right "modfy": did you mean "modify"?`},
		{"create_files, ", "create_file, ", `no right "create_file"`},
		{"applies_to: subfolders_files", "applies_to: this_key_subkeys", `a folder has no applies_to "this_key_subkeys"`},
		{"applies_to: this_folder_only", "apply_to: this_folder_only", `an entry has no "apply_to": it can have ['account', 'rights', 'applies_to'`},
		{"[success, failure]", "[success, denied]", "attempts are success or failure"},
		{"rights: change\n", "rights: modify\n", `a share has no right "modify": use one of full_control, change, read`},
		{"rights: read\n", "rights: read_execute\n", `a registry key has no right "read_execute"`},
		{"start, stop]", "restart]", `a service has no right "restart"`},
		{"- makedirs: True", "- win_perms: {Users: {perms: reed}}", `no right "reed"`},
		{"- vname: Root", "- win_perms: {Users: {perms: read, applies_to: files_only}}", `no applies_to "files_only"`},
		{"- owner: Administrators", "- sddl: O:BAD:(A;;FQ;;;SY)", `there is no right "FQ"`},
	} {
		before, after, _ := strings.Cut(string(original), c.from)
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(windowsExample)); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, sls), []byte(before+c.to+after), 0o600); err != nil {
			t.Fatal(err)
		}
		findings, line := check(t, dir).Findings, strings.Count(before, "\n")+1
		if len(findings) != 1 {
			t.Errorf("%s: got %d findings", c.to, len(findings))
		}
		for _, f := range findings {
			if f.Level != validate.Error || f.Pos.Line != line || !strings.Contains(f.Message+": "+f.Help, c.want) {
				t.Errorf("%s: got %s, %s\nwant an error at line %d: %s", c.to, describe(f), f.Help, line, c.want)
			}
		}
	}
}
