package log

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
)

func TestMessagesGoToTheLogAtTheirLevel(t *testing.T) {
	for function, want := range map[string]string{"debug": "", "info": "INFO", "warning": "WARN", "critical": "ERROR"} {
		var log strings.Builder
		s := calltest.New(t, nil, Functions())
		s.Log = slog.New(slog.NewTextHandler(&log, nil))
		result := s.Execute(t.Context(), call.Request{Function: "log." + function, Args: []value.Value{value.NewList(1)}})
		if logged := strings.Contains(log.String(), "level="+want+" msg=[1]"); result.Value != true || logged != (want != "") || want == "" && log.Len() > 0 {
			t.Errorf("log.%s returns %v and logs %q", function, result.Value, log.String())
		}
	}
}
