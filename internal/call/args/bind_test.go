package args

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

type Sample struct {
	Name     string   `arg:"name,required"`
	RunAs    string   `arg:"runas|user"`
	Keep     bool     `arg:"keep" default:"true"`
	Count    *int     `arg:"count"`
	Mode     *Mode    `arg:"mode"`
	Versions []Text   `arg:"versions"`
	How      string   `arg:"how" choices:"a,b"`
	_        struct{} `unsupported:"chroot" inert:"use_vt"`
}

func bindYAML(t *testing.T, text string) (s Sample, err error) {
	t.Helper()
	named, err := saltyaml.Load(text, &diag.File{Name: "f"})
	if err != nil {
		t.Fatal(err)
	}
	err = Bind(&s, nil, named.(*value.Map))
	return s, err
}

func TestArgumentsAreReadAsUsersTypeThem(t *testing.T) {
	for text, want := range map[string]Sample{
		"{name: 7, user: ana, use_vt: true}":                     {Name: "7", RunAs: "ana", Keep: true},
		"{name: a, keep: 'False', count: '3', mode: 0640}":       {Name: "a", Count: new(3), Mode: new(Mode(0o640))},
		"{name: a, count: None, mode: ~, versions: [1.10, '2']}": {Name: "a", Keep: true, Versions: []Text{"1.10", "2"}},
		"{name: a, keep: ~, mode: '0o2775', versions: 1.20}":     {Name: "a", Mode: new(Mode(0o2775)), Versions: []Text{"1.20"}},
	} {
		if got, err := bindYAML(t, text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: %v\n%s", text, err, cmp.Diff(want, got))
		}
	}
}

func TestEveryMistakeIsReportedAtItsLine(t *testing.T) {
	_, err := bindYAML(t, "runas: a\nuser: b\nchroot: /x\ncount: many\nmode: 899\nhow: c\nkepe: no\n")
	want := `f:2: argument "runas" is given twice, with different values
f:3: argument "chroot" is one of Salt's that Natron does not implement
missing argument "name"
f:4: argument "count": want a whole number, not 'many'
f:5: argument "mode": 899 is not an octal mode such as 0644
f:6: argument "how" must be one of a, b, not 'c'
f:7: unknown argument "kepe"; did you mean "keep"?`
	if err == nil || err.Error() != want {
		t.Errorf("got:\n%v", err)
	}
}

func TestPositionalArgumentsFillFieldsUpToTheRest(t *testing.T) {
	var f struct {
		First string     `arg:"first"`
		Rest  []int      `arg:"*"`
		Named string     `arg:"named"`
		Extra *value.Map `arg:"**"`
	}
	err := Bind(&f, []value.Value{"a", 1, 2}, value.MapOf("named", "n", "other", 3))
	if err != nil || f.First != "a" || !cmp.Equal(f.Rest, []int{1, 2}) || f.Named != "n" || value.Repr(f.Extra) != "{'other': 3}" {
		t.Errorf("got %+v, %v", f, err)
	}
}
