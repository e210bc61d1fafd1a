//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// TestEveryExample fails for a folder that nothing checks. Other tests apply demo, ssh and starter to hosts.
func TestEveryExample(t *testing.T) {
	t.Parallel()
	validate := func(t *testing.T, dir string) { succeed(t, dir, "natron validate --strict") }
	checks := map[string]func(*testing.T, string){
		"demo": validate, "ssh": validate, "starter": validate, "windows": validate,
		"builtin": func(t *testing.T, dir string) { succeed(t, dir, "go list -f '{{.TestGoFiles}}' | grep _test.go") },
		"ci":      checkCI,
		"plugins": checkPlugins,
	}
	examples, err := filepath.Abs("../../examples")
	world{T: t}.check(err)
	entries, err := os.ReadDir(examples)
	world{T: t}.check(err)
	for _, entry := range entries {
		if check := checks[entry.Name()]; check != nil {
			t.Run(entry.Name(), func(t *testing.T) { check(t, filepath.Join(examples, entry.Name())) })
		} else if entry.IsDir() {
			t.Errorf("nothing checks examples/%s", entry.Name())
		}
	}
}

func checkPlugins(t *testing.T, dir string) {
	need(t, "jq")
	scratch := t.TempDir()
	said := succeed(t, scratch, `cp -R '`+dir+`' tree; echo "{id: a, root_dir: $PWD/root}" >minion
		natron call -c . --local --file-root tree state.single folder.present "$PWD/made"; test -d made`)
	expectAll(t, said, "changed=1")
}

// breakStarter is a slip in the tree of natron init.
const breakStarter = "sed -i.bak s/contact/contcat/ states/motd/motd.jinja; rm states/motd/*.bak"

func checkCI(t *testing.T, dir string) {
	t.Run("actionlint passes the workflow", func(t *testing.T) {
		need(t, "actionlint")
		succeed(t, t.TempDir(), "natron init; actionlint .github/workflows/validate.yml")
	})
	t.Run("GitLab's job is YAML", func(t *testing.T) {
		_, _, err := saltyaml.LoadFile(dir + "/gitlab-ci.yml")
		world{T: t}.check(err)
	})
	for _, name := range []string{"github-actions.yml", "gitlab-ci.yml", "Jenkinsfile"} {
		t.Run(name+" fails a broken tree", func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(dir, name))
			world{T: t}.check(err)
			var job string
			for line := range strings.Lines(string(text)) {
				if at := strings.Index(line, "natron validate"); at >= 0 {
					job += strings.TrimRight(line[at:], "'\n") + "\n"
				}
			}
			tree := t.TempDir()
			succeed(t, tree, "natron init\n"+job+breakStarter)
			if shell(t, tree, job).Run() == nil {
				t.Errorf("this passed:\n%s", job)
			}
		})
	}
	t.Run("the hook stops a bad commit", func(t *testing.T) {
		need(t, "git", "pre-commit")
		said := succeed(t, t.TempDir(), `export PRE_COMMIT_HOME="$PWD/.git/hooks/home" GIT_CONFIG_GLOBAL=/dev/null
			git init -q; pre-commit validate-manifest '`+dir+`/../../.pre-commit-hooks.yaml'
			git config user.name test; git config user.email test@example.com
			natron init; cp '`+dir+`/pre-commit-config.yaml' .pre-commit-config.yaml; pre-commit install
			git add .; git commit -m good; `+breakStarter+`; ! git commit -am bad`)
		expectAll(t, said, "Passed", "Failed", "states/motd/motd.jinja:1")
	})
}
