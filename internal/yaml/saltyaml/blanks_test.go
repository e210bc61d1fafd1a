package saltyaml

import (
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

func TestStrayTabsAreDroppedOnlyWhereTheyMeanNothing(t *testing.T) {
	for text, want := range map[string]string{
		"\t\na:\n \t \n  -\t\n    b: 1\t\n": "{'a': [{'b': 1}]}",
		"a: |\n  b\t\n  \t\n":               `{'a': 'b\t\n\t\n'}`,
	} {
		if got, err := Load(text, nil); value.Repr(got) != want {
			t.Errorf("%q gives %s, %v; want %s", text, value.Repr(got), err, want)
		}
	}
}
