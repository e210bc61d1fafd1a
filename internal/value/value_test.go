package value

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func scalars() *rapid.Generator[Value] {
	return rapid.OneOf(
		rapid.Just[Value](nil), rapid.Bool().AsAny(), rapid.Int().AsAny(), rapid.IntRange(0, 3).AsAny(),
		rapid.Float64().AsAny(), rapid.String().AsAny(),
		rapid.Map(rapid.UintRange(64, 200), func(bits uint) Value { return new(big.Int).Lsh(big.NewInt(1), bits) }),
	)
}

func values(depth int, keys *rapid.Generator[Value]) *rapid.Generator[Value] {
	if depth == 0 {
		return scalars()
	}
	inner := values(depth-1, keys)
	return rapid.OneOf(scalars(),
		rapid.Map(rapid.SliceOfN(inner, 0, 4), func(items []Value) Value { return NewList(items...) }),
		rapid.Custom(func(t *rapid.T) Value {
			m := &Map{Ordered: rapid.Bool().Draw(t, "ordered")}
			for range rapid.IntRange(0, 12).Draw(t, "size") {
				m.Set(keys.Draw(t, "key"), inner.Draw(t, "value"))
			}
			return m
		}))
}

func TestEveryFormOfAValueReadsBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := values(2, scalars()).Draw(t, "v")
		data, err := Encode(v)
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := Decode(data)
		if err != nil || Repr(decoded) != Repr(v) || Repr(Copy(v)) != Repr(v) || !Equal(decoded, v) {
			t.Fatalf("%s came back as %s, %v", Repr(v), Repr(decoded), err)
		}
		if m, ok := v.(*Map); ok && decoded.(*Map).Ordered != m.Ordered {
			t.Fatal("the Ordered mark was lost")
		}
		if _, err := Decode(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("a cut value was accepted")
		}
	})
}

func TestJSONReadsBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := values(2, rapid.String().AsAny()).Draw(t, "v")
		text, err := AppendJSON(nil, v, JSONOptions{ASCII: rapid.Bool().Draw(t, "ascii"), Indent: rapid.SampledFrom([]*string{nil, Spaces(2)}).Draw(t, "indent")})
		if err != nil || !json.Valid(text) {
			t.Fatalf("%s: %v", text, err)
		}
		if parsed, err := ParseJSON(string(text)); err != nil || Repr(parsed) != Repr(v) {
			t.Fatalf("%s came back as %s, %v", Repr(v), Repr(parsed), err)
		}
	})
}

func TestAMapActsLikeAListOfPairsAtEverySize(t *testing.T) {
	keys := rapid.OneOf(scalars(), rapid.SampledFrom([]Value{0.0, 1.0, 2.5, "\x00#1", Bytes("a"), "a", Tuple{1, "a"}, Tuple{true, "a"}}))
	rapid.Check(t, func(t *rapid.T) {
		m, model := &Map{}, []Entry{}
		for i := range 60 {
			key, at := keys.Draw(t, "key"), -1
			for j, e := range model {
				if Equal(e.Key, key) {
					at = j
				}
			}
			if m.Has(key) != (at >= 0) {
				t.Fatalf("Has(%s) is wrong in %s", Repr(key), Repr(m))
			}
			switch {
			case at < 0:
				m.Set(key, i)
				model = append(model, Entry{Key: key, Value: i})
			case rapid.Bool().Draw(t, "delete"):
				m.Delete(key)
				model = append(model[:at], model[at+1:]...)
			default:
				m.Set(key, i)
				model[at].Value = i
			}
		}
		if Repr(m) != Repr(&Map{entries: model}) {
			t.Fatalf("got %s, want %s", Repr(m), Repr(&Map{entries: model}))
		}
	})
}

func TestReprIsPythons(t *testing.T) {
	loop := NewList(1)
	loop.Append(loop)
	for want, v := range map[string]Value{
		`"it's"`: "it's", `'a"b\'\n\x00é\u200b'`: "a\"b'\n\x00é\u200b", `b'\xc3\xa9'`: Bytes("é"), "(1,)": Tuple{1},
		"1e+16": 1e16, "1000000000000000.0": 1e15, "1e-05": 0.00001, "0.0001": 0.0001, "-inf": math.Inf(-1),
		"{'a': [None, True], 2: ()}": MapOf("a", NewList(nil, true), 2, Tuple{}), "[1, [...]]": loop,
	} {
		if got := Repr(v); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAValueThatHoldsItselfEndsEveryWalk(t *testing.T) {
	loop := MapOf()
	loop.Set("a", loop)
	loop.Set("b", loop)
	if _, err := Encode(loop); err == nil {
		t.Error("Encode took it")
	}
	if _, err := AppendJSON(nil, loop, JSONOptions{}); err == nil {
		t.Error("AppendJSON took it")
	}
	if Equal(loop, loop.Copy()) {
		t.Error("Equal reached the end of it")
	}
	if _, err := Decode([]byte(strings.Repeat("\x91", 1000) + "\xc0")); err == nil {
		t.Error("Decode took 1000 levels")
	}
}

func TestEncodingKeepsNumbersAsTyped(t *testing.T) {
	m := &Map{}
	m.Put(Entry{Key: "version", Value: 1.1, Origin: &Origin{Typed: "1.10"}})
	m.Set("all", &List{Items: []Value{1, 2.2, 3}, Origins: []*Origin{nil, {Typed: "2.20"}, nil}})
	data, _ := Encode(m)
	v, err := Decode(data)
	if err != nil || v.(*Map).Entry("version").Origin.Typed != "1.10" || v.(*Map).At("all").(*List).Origin(1).Typed != "2.20" {
		t.Errorf("got %s, %v", Repr(v), err)
	}
}

func TestTraverseAndMergeFollowSalt(t *testing.T) {
	data := MapOf("a", NewList("x", MapOf("k", 1)), 80, MapOf(true, "on"))
	for path, want := range map[string]Value{"a:0": "x", "a:-2": "x", "a:k": 1, "80:True": "on", "a:2": nil, "a:0:x": nil} {
		if got, found := Traverse(data, path, ":"); got != want || found != (want != nil) {
			t.Errorf("%s gave %s", path, Repr(got))
		}
	}
	for want, options := range map[string]MergeOptions{
		"{'m': {'l': [2, 3], 'a': 1}}":    {},
		"{'m': {'l': [1, 2, 3], 'a': 1}}": {Lists: true},
		"{'m': {'l': [2, 3]}}":            {Strategy: "overwrite"},
	} {
		dst := MapOf("m", MapOf("l", NewList(1, 2), "a", 1))
		if err := Merge(dst, MapOf("m", MapOf("l", NewList(2, 3))), options); err != nil || Repr(dst) != want {
			t.Errorf("got %s, %v; want %s", Repr(dst), err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	seed, _ := Encode(MapOf("a", NewList(1, 2.5, Bytes("b"), nil), Tuple{1}, true))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if v, err := Decode(data); err == nil {
			if _, err := Encode(v); err != nil {
				t.Fatalf("%s was read but cannot be written: %v", Repr(v), err)
			}
		}
	})
}
