package version

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestTheSourceIsACommitOrElseAFetchedModule(t *testing.T) {
	checkout := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: "true"}}
	for want, info := range map[string]debug.BuildInfo{
		"commit 0123456789ab, modified": {Main: debug.Module{Version: "v0.0.0-20270101000000-0123456789ab+dirty"}, Settings: checkout},
		"module v0.1.0":                 {Main: debug.Module{Version: "v0.1.0"}},
		"":                              {Main: debug.Module{Version: "(devel)"}},
	} {
		if got := strings.Join(source(&info), ", "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
