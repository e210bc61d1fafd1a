package jinja

import (
	"fmt"
	"os"
	"testing"

	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

func BenchmarkRenderStates(b *testing.B) {
	text := string(must(os.ReadFile("testdata/states.jinja")))
	for _, count := range []int{200, 2_000, 20_000} {
		users := &value.List{}
		for i := range count {
			users.Append(value.MapOf("name", fmt.Sprint("user", i), "uid", 1000+i, "groups", value.NewList("adm", "staff")))
		}
		env := &Environment{Cache: &Cache{}, Globals: value.MapOf("users", users)}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(render(b, env, text, nil))
			}
		})
	}
}

func BenchmarkParse(b *testing.B) {
	text := string(must(os.ReadFile("testdata/states.jinja")))
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		if _, problem := syntax.Parse(text, Options{}, nil); problem != nil {
			b.Fatal(problem)
		}
	}
}
