package plugin_test

import (
	"fmt"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/plugin"
	"github.com/natron-cm/natron/internal/value"
)

// BenchmarkATreeWithNoPlugins shows what looking for them costs.
func BenchmarkATreeWithNoPlugins(b *testing.B) {
	setup := calltest.New(b, files{"many.sls": "{% for i in range(200) %}\n{{ salt['grains.get']('os') }}{{ i }}: test.nop\n{% endfor %}"}).Setup
	setup.Functions = catalog.Functions()
	for _, looks := range []bool{false, true} {
		b.Run(fmt.Sprint("state.apply/looks=", looks), func(b *testing.B) {
			for b.Loop() {
				job, setup := plugin.Open(b.Context(), plugin.Options{AtHand: true}), setup
				if looks {
					setup.Plugins = job
				}
				if result := call.NewScope(setup).Execute(b.Context(), call.Request{Function: "state.apply", Args: []value.Value{"many"}}); result.Retcode != 0 {
					b.Fatal(result.Value)
				}
				job.Close()
			}
		})
	}
	b.Run("master", func(b *testing.B) {
		for b.Loop() {
			plugin.Concern(b.Context(), setup.Trees, "test.ping")
		}
	})
}
