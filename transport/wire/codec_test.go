package wire

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

func roundTrip[In, Out any](t *testing.T, message In) Out {
	t.Helper()
	body, err := Marshal(message)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Unmarshal[Out](body)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestFieldsFromANewerBuildAreSkipped(t *testing.T) {
	type futureJob struct {
		Job
		Rollout map[string][]int `cbor:"99,keyasint"`
	}
	want := Job{ID: "1", Minion: "web1", Call: Call{Function: "test.ping"}}
	if got := roundTrip[futureJob, Job](t, futureJob{want, map[string][]int{"a": {1}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestTextNeedNotBeUTF8(t *testing.T) {
	if got := roundTrip[JobRef, JobRef](t, JobRef{"caf\xe9"}); got.ID != "caf\xe9" {
		t.Errorf("got %q", got.ID)
	}
}

func TestArgumentsKeepTheirTypesAndOrder(t *testing.T) {
	packed, err := PackCall(call.Request{
		Function: "test.arg", Args: []value.Value{1, 1.0, "1", nil, value.Bytes("\xff")}, Kwargs: value.MapOf("z", true, "a", value.NewList()),
	})
	if err != nil {
		t.Fatal(err)
	}
	got, err := roundTrip[Call, Call](t, packed).Request()
	const want = `[1, 1.0, '1', None, b'\xff']{'z': True, 'a': []}`
	if text := value.Repr(value.NewList(got.Args...)) + value.Repr(got.Kwargs); err != nil || text != want {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestADamagedMessageNeverPanics(t *testing.T) {
	packed, _ := PackCall(call.Request{Function: "f", Args: []value.Value{"a", value.MapOf("k", 1)}, Kwargs: value.MapOf("b", 2.5)})
	whole, _ := Marshal(Job{ID: "1", Call: packed, Environments: []Environment{{Name: "base"}}})
	rapid.Check(t, func(t *rapid.T) {
		body := append([]byte(nil), whole...)
		body[rapid.IntRange(0, len(body)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if job, err := Unmarshal[Job](body); err == nil {
			if request, err := job.Call.Request(); err == nil && request.Kwargs == nil {
				t.Fatal("a request with no kwargs and no error")
			}
		}
	})
}
