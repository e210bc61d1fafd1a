package files

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/host"
)

func TestAReadingIsSharedOnlyWhileEveryByteIsTheSame(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		h, last := host.New(host.Platform{}, nil).Reader, &Reading{}
		for _, end := range rapid.SliceOf(rapid.StringMatching(`[ab]{0,2}`)).Draw(rt, "ends") {
			text := strings.Repeat("x", smallestKept) + end
			content := Stream(int64(len(text)), nil, func(context.Context) (io.ReadCloser, error) {
				return io.NopCloser(io.MultiReader(strings.NewReader(text[:smallestKept]), iotest.OneByteReader(strings.NewReader(end)))), nil
			})
			got, err := content.ReadText(t.Context(), h, "file")
			if err != nil || got.Text != text || (got == last) != (text == last.Text) {
				rt.Fatalf("for the end %q it gave %q, shared: %v, %v", end, strings.TrimLeft(got.Text, "x"), got == last, err)
			}
			last = got
		}
	})
}
