package beacons

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/daemon/schedule"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

func read(t *testing.T, text string, h Host) ([]schedule.Task, error) {
	t.Helper()
	setting, err := saltyaml.Load(text, nil)
	check(t, err)
	h.Log = slog.New(slog.DiscardHandler)
	return Tasks(setting.(*value.Map), h)
}

func start(t *testing.T, text string, h Host) {
	t.Helper()
	tasks, err := read(t, text, h)
	check(t, err)
	var group schedule.Group
	group.Set(t.Context(), tasks)
	t.Cleanup(group.Wait)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// heard runs beacons for ten seconds of a false clock, in which a service is down from second 3 to second 6.
func heard(t *testing.T, text string) (events []string) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		second := func() int { return int(time.Since(began).Seconds()) }
		start(t, text, Host{
			InStateRun: func() bool { return second() < 5 },
			Call: func(_ context.Context, request call.Request) call.Result {
				if request.Function == "service.status" {
					return call.Result{Value: second() < 3 || second() >= 6}
				}
				volume := func(used, available string) *value.Map { return value.MapOf("used", used, "available", available) }
				return call.Result{Value: value.MapOf("/", volume("1", "2"), "/mnt/a", volume("9", "1"), "/mnt/b", volume("1", "9"), "/proc", volume("0", "0"))}
			},
			Send: func(_ context.Context, tag string, data *value.Map) {
				events = append(events, fmt.Sprint(second(), " ", tag, " ", value.Repr(data.Entries()[0].Value)))
			},
		})
		time.Sleep(9500 * time.Millisecond)
	})
	return events
}

func TestServicesAndDisksAreReportedAsAsked(t *testing.T) {
	const up, down = " service/a {'running': True}", " service/a {'running': False}"
	for text, want := range map[string][]string{
		"service: [services: {a: }, interval: 4]":                                            {"0" + up, "4" + down, "8" + up},
		"service: [services: {a: {onchangeonly: True}}]":                                     {"0" + up, "3" + down, "6" + up},
		"service: [services: {a: {onchangeonly: True, emitatstartup: False, delay: 2}}]":     {"5" + down, "8" + up},
		"service: [services: {a: {onchangeonly: True}}, disable_during_state_run: True]":     {"5" + down, "6" + up},
		"service: [services: {a: }, enabled: False]":                                         nil,
		"full: [beacon_module: diskusage, /: 33%, '/mnt/.*': 50, /proc: 0%, run_once: True]": {"0 full/ 33.3", "0 full/ 90.0"},
	} {
		if got := heard(t, text); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestFilesAreFollowedThroughRenamesAndNewFolders(t *testing.T) {
	dir, events := t.TempDir(), make(chan string, 1000)
	check(t, os.Mkdir(dir+"/tree", 0o700))
	start(t, fmt.Sprintf(`inotify:
- files:
    %s/later/conf: {mask: [modify, delete]}
    %[1]s/tree: {mask: [create], recurse: True, auto_add: True, exclude: ['*.swp', {'~$': {regex: True}}]}
- interval: 0.01`, dir), Host{Send: func(_ context.Context, _ string, data *value.Map) {
		events <- strings.TrimPrefix(filepath.ToSlash(data.Text("path")), filepath.ToSlash(dir)) + " " + data.Text("change")
	}})
	write := func(name string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o600)) }
	// A watch starts some time after its folder is made, so the change is made until it is seen.
	await := func(want string, change func()) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
			change()
			select {
			case got := <-events:
				if got == want {
					return
				} else if strings.Contains(got, "swp") || strings.Contains(got, "~") || strings.Contains(got, "other") {
					t.Errorf("got %s", got)
				}
			case <-time.After(2 * settle):
			}
		}
		t.Fatalf("no event %s came", want)
	}
	check(t, os.Mkdir(dir+"/later", 0o700))
	await("/later/conf IN_MODIFY", func() { write("later/other"); check(t, os.Rename(dir+"/later/other", dir+"/later/conf")) })
	check(t, os.Remove(dir+"/later/conf"))
	await("/later/conf IN_DELETE", func() {})
	check(t, os.Mkdir(dir+"/tree/sub", 0o700))
	await("/tree/sub IN_CREATE|IN_ISDIR", func() {})
	write("tree/sub/a.swp")
	write("tree/sub/a~")
	write("tree/sub/a")
	await("/tree/sub/a IN_CREATE", func() {})
}

func TestABadBeaconIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"load: []":                                   `there is no beacon "load"`,
		"inotify: [files: {/a: {mask: [open]}}]":     `"open" is not supported`,
		"inotify: [files: {a: {}}]":                  "not absolute",
		"service: [services: {a: {onchange: True}}]": "unknown argument",
		"diskusage: [/: full]":                       "want a percentage",
		"diskusage: [/: 5, interval: 0]":             "interval must be",
	} {
		if _, err := read(t, text, Host{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
