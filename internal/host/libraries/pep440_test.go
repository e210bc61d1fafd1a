package libraries

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPythonVersionsAreOrdered(t *testing.T) {
	ascending := strings.Fields("0.9 1.0.dev1 1.0a1.dev1 1.0a1 1.0a2 1.0b1 1.0b1.post1 1.0rc1 1.0 1.0.post1.dev1 1.0.post1 1.0.1 1.9 1.10 1!0.1")
	rapid.Check(t, func(t *rapid.T) {
		index := rapid.IntRange(0, len(ascending)-1)
		a, b := index.Draw(t, "a"), index.Draw(t, "b")
		for operator, want := range map[string]bool{">=": a >= b, "<=": a <= b, "==": a == b, "!=": a != b} {
			if pythonVersionSatisfies(ascending[a], operator+ascending[b]) != want {
				t.Fatalf("%s %s %s is not %v", ascending[a], operator, ascending[b], want)
			}
		}
	})
}

func TestRequestsAreJudgedAsPipDoes(t *testing.T) {
	for _, c := range []struct {
		request, name, version string
		want                   bool
	}{
		{"a ~= 1.4.2", "a", "1.4.9", true}, {"a~=1.4.2", "a", "1.5", false}, {"a==1.*", "a", "1.7", true}, {"a!=1.*", "a", "10", true},
		{"a==1", "a", "1.0.0+local", true}, {"a>1", "a", "1.post1", false}, {"a<2", "a", "2rc1", false}, {"a=1", "a", "1", false},
		{"a.b[x,y] (>=1, <2) ; os_name == 'posix'", "a.b", "1.5", true}, {"/w/my_a-1.2-py3-none-any.whl", "my_a", "1.3", false},
		{"git+https://example.org/r.git@v1#egg=a", "a", "3", true}, {"a @ https://example.org/a.zip", "a", "3", true}, {"./folder", "", "1", true},
	} {
		if r := ParseRequirement(c.request); r.Name != c.name || pythonVersionSatisfies(c.version, r.Versions) != c.want {
			t.Errorf("%s is %+v, for which %s is not %v", c.request, r, c.version, c.want)
		}
	}
}
