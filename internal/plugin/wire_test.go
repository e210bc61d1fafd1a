package plugin

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/value"
)

func drawValue(t *rapid.T, depth int) value.Value {
	leaves := rapid.OneOf(
		rapid.String().AsAny(), rapid.Int().AsAny(),
		rapid.SampledFrom([]value.Value{nil, true, 1.0, math.Inf(-1), value.Bytes("\xff"), bytesTag, pairsTag, floatTag}),
	)
	list, m := value.NewList(), &value.Map{}
	for range rapid.IntRange(0, depth).Draw(t, "size") {
		item := drawValue(t, depth-1)
		list.Append(item)
		m.Set(leaves.Draw(t, "key"), item)
	}
	return rapid.SampledFrom([]value.Value{list, m, leaves.Draw(t, "leaf")}).Draw(t, "shape")
}

func TestValuesSurviveTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawValue(t, 3)
		sent, err := toWire(v, 0)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := value.AppendJSON(nil, sent, value.JSONOptions{})
		parsed, err := value.ParseJSON(string(text))
		if err == nil {
			parsed, err = fromWire(parsed)
		}
		if err != nil || value.Repr(parsed) != value.Repr(v) {
			t.Fatalf("%s came back as %s, %v", value.Repr(v), value.Repr(parsed), err)
		}
	})
}
