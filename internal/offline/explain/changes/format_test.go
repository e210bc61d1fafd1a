package changes

import (
	"bytes"
	"regexp"
	"slices"
	"testing"

	"github.com/yuin/goldmark"
	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/offline"
)

func TestNoTextChangesTheStructureOfMarkdown(t *testing.T) {
	tag := regexp.MustCompile(`<[^>]*>`)
	tags := func(name, detail string) []string {
		report := Report{Base: name, Head: name, Groups: []*Group{{
			Hosts: []*offline.Host{{ID: name}}, Changes: []Change{{'~', "file", name, detail}, {'+', "state", name, ""}},
		}}}
		var page bytes.Buffer
		if err := goldmark.Convert([]byte(report.Markdown()), &page); err != nil {
			t.Fatal(err)
		}
		return tag.FindAllString(page.String(), -1)
	}
	want := tags("plain", "plain")
	text := rapid.StringMatching("(`|```|~~~|\n|\n\n| |\\*|#|\\\\|<b>|\\[a\\]\\(b\\)|x){1,12}")
	rapid.Check(t, func(t *rapid.T) {
		if got := tags(text.Draw(t, "name"), text.Draw(t, "detail")); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
