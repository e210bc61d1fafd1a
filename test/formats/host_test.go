//go:build unix

package formats

import (
	"context"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/power"
	"github.com/natron-cm/natron/internal/host/windows/passwords"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion"
)

// A reboot and a Windows password cannot be had here, so these records go through the minion's packages, and not its program.

// boot is a machine that does nothing when it is told to go down.
type boot string

func (boot) Pending(context.Context, host.Reader) ([]string, error) { return nil, nil }
func (b boot) BootID() (string, error)                              { return string(b), nil }
func (boot) Shutdown(context.Context, power.Order) error            { return nil }

func (s site) solo() *config.Minion {
	s.minion("solo", &machine{port: 1})
	cfg, err := config.LoadMinion(s.path("solo"))
	s.must(err)
	return cfg
}

func (s site) applyRebooting(id boot) string {
	cfg, log := s.solo(), slog.New(slog.DiscardHandler)
	asked := call.Request{Function: "state.apply", Args: []value.Value{"rebooting"}, Kwargs: value.NewMap(0)}
	ctx, _ := minion.Restartable(power.With(s.t.Context(), id), cfg, log, true, asked)
	result, err := minion.Call(ctx, cfg, log, true, asked, nil)
	s.must(err)
	return value.Repr(result.Value)
}

func (s site) suspendRun() {
	if said := s.applyRebooting("first"); !strings.Contains(said, "The run ends here") {
		s.t.Fatal(said)
	}
}

func TestARunGoesOnAfterItsReboot(t *testing.T) {
	eachFixture(t, func(s site) {
		// A run is given up a day after its reboot was due, so the copy's times are brought up to date.
		const name = "solo" + cacheDir + "restart.json"
		s.write(name, regexp.MustCompile(`\d{4}-\d\d-\d\dT[^"]+`).ReplaceAllString(s.read(name), time.Now().Format(time.RFC3339)))
		if said := s.applyRebooting("second"); strings.Count(said, "Finished before the reboot") != 2 || !strings.Contains(said, "resumed") {
			s.t.Error(said)
		}
	})
}

func (s site) passwordRecord(password string) passwords.Record {
	return passwords.Of(call.NewScope(call.Setup{Config: s.solo()}), "service", "Spooler", password)
}

func TestAWindowsPasswordIsKnownAndANewerRecordIsMadeAgain(t *testing.T) {
	eachFixture(t, func(s site) {
		right := s.passwordRecord("hunter2")
		if !right.IsSet() || s.passwordRecord("hunter3").IsSet() {
			s.t.Error("the record does not tell its password from another")
		}
		name := s.find("solo" + cacheDir + "passwords/*")[0]
		if s.write(name, "v9"+s.read(name)[2:]); right.IsSet() {
			s.t.Error("a newer record was trusted")
		}
		if s.must(right.Save()); !right.IsSet() {
			s.t.Error("the record was not made again")
		}
	})
}
