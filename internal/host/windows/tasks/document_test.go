package tasks

import (
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
)

func TestAnyTextStaysTextInTheXML(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("<>&\"' ]/\n\t"), unicode.Letter))
	rapid.Check(t, func(t *rapid.T) {
		var d Definition
		given := value.MapOf("name", "a", "cmd", "x"+text.Draw(t, "cmd"), "arguments", text.Draw(t, "arguments"),
			"description", text.Draw(t, "description"), "trigger_type", "Event", "subscription", "x"+text.Draw(t, "query"))
		if err := args.Bind(&d, nil, given); err != nil {
			t.Fatal(err)
		}
		wanted, err := d.document(nil, "S-1-5-18", ServiceAccount)
		if err != nil {
			t.Fatal(err)
		}
		if read, err := Parse(wanted.XML()); err != nil || len(read) != len(wanted) || read.differences(wanted).Len() > 0 {
			t.Fatalf("%s reads back as %q, error %v", wanted.XML(), read, err)
		}
	})
}

func TestASpanReadsBackInBothForms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := time.Duration(rapid.IntRange(1, 999).Draw(t, "count")) * rapid.SampledFrom(units()).Draw(t, "unit").length
		var span Span
		err := span.DecodeArg(Span(formatDuration(length)).words(), "")
		if got, ok := parseDuration(string(span)); err != nil || !ok || got != length {
			t.Fatalf("%s became %s, error %v", length, span, err)
		}
	})
}

func TestASecondTriggerIsADifference(t *testing.T) {
	one, _ := Parse(`<Task><Triggers><BootTrigger><Enabled>true</Enabled></BootTrigger></Triggers></Task>`)
	for xml, want := range map[string]int{`<BootTrigger/>`: 0, `<BootTrigger/><BootTrigger/>`: 1, ``: 1} {
		other, err := Parse(`<Task><Triggers>` + xml + `</Triggers></Task>`)
		if got := other.differences(one); err != nil || got.Len() != want {
			t.Errorf("%s: %s, error %v", xml, value.Repr(got), err)
		}
	}
}
