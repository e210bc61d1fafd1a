package builtin

import (
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// The tests are read and not run, because many need a booted host. A type counts as tested if a
// test file that calls Conform or ConformOnce names it, or another name of the same type.
func TestEveryTypeHasAConformanceTest(t *testing.T) {
	types, tested := Types(), map[reflect.Type]bool{}
	conforms, typeName := regexp.MustCompile(`\.Conform(Once)?\(`), regexp.MustCompile(`(?:\\n)?(\w+\.\w+)`)
	project := os.DirFS("../..")
	for _, folder := range []string{"states", "test"} {
		err := fs.WalkDir(project, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := fs.ReadFile(project, path)
			if conforms.Match(source) {
				for _, match := range typeName.FindAllStringSubmatch(string(source), -1) {
					tested[types[match[1]].Struct] = true
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, stateType := range types {
		// A state that can only fail has nothing to conform to.
		if !tested[stateType.Struct] && !strings.HasPrefix(name, "test.fail_") {
			t.Errorf("%s has no conformance test: pass a state of it to Conform, in statetest or test/hosts", name)
		}
	}
}
