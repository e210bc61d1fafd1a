package wire

import (
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// MaxResult is the most bytes that one minion's answer may take, encoded.
const MaxResult = 32 << 20

// Result ends a job on one minion.
type Result struct {
	Job    string `cbor:"1,keyasint"`
	Answer Answer `cbor:"2,keyasint,omitzero"`
	// Instead is Interrupted, Killed or Offline if the function did not finish, or start.
	Instead EventKind `cbor:"3,keyasint,omitempty"`
	Reason  string    `cbor:"4,keyasint,omitempty"`
}

// Tally counts the states of a run, so that the master need not read them.
type Tally struct {
	Total   int `cbor:"1,keyasint,omitempty"`
	Failed  int `cbor:"2,keyasint,omitempty"`
	Changed int `cbor:"3,keyasint,omitempty"`
	Pending int `cbor:"4,keyasint,omitempty"` // Those that a dry run would change.
}

// PackResult encodes what a function answered on a minion.
func PackResult(function string, result call.Result) Answer {
	answer := PackAnswer(result).Bounded().compressed()
	states, _ := result.Value.(*value.Map)
	if !call.IsStateRun(function) {
		return answer
	}
	for _, state := range states.All() {
		fields, _ := state.(*value.Map)
		switch answer.States.Total++; {
		case fields.At("result") == nil:
			answer.States.Pending++
		case !value.Truthy(fields.At("result")):
			answer.States.Failed++
		case value.Truthy(fields.At("changes")):
			answer.States.Changed++
		}
	}
	return answer
}

// compressFrom is the size from which compressing saves the master more than it costs the minion.
const compressFrom = 2 << 10

// compressed makes a state run's answer about ten times smaller, all the way to the master's disk.
// One that can hold secrets is left alone, as its size on the wire would say something of them.
func (a Answer) compressed() Answer {
	if len(a.Value) < compressFrom || a.Unmasked || a.Pillar {
		return a
	}
	if smaller := s2.Encode(nil, a.Value); len(smaller) < len(a.Value)*3/4 {
		a.Value, a.Compressed = smaller, true
	}
	return a
}

// Size is the bytes of the encoded value, before any compression.
func (a Answer) Size() int {
	if a.Compressed {
		if size, err := s2.DecodedLen(a.Value); err == nil {
			return max(size, len(a.Value))
		}
	}
	return len(a.Value)
}

func (a Answer) plain() (Data, error) {
	if !a.Compressed {
		return a.Value, nil
	} else if a.Size() > MaxResult {
		return nil, fmt.Errorf("malformed message: an answer of %d bytes", a.Size())
	}
	return s2.Decode(nil, a.Value)
}

// Bounded is the answer, or a failure if it is over MaxResult.
func (a Answer) Bounded() Answer {
	if a.Size() <= MaxResult {
		return a
	}
	return Failure(fmt.Errorf("the job ran and ended with code %d, but its result has %d bytes, and the limit is %d MiB", a.Retcode, a.Size(), MaxResult>>20))
}

// Storable is the answer as it may be written to a disk.
func (a Answer) Storable() Answer {
	if a.Unmasked {
		a.Value, _ = Pack("This answer showed secrets, and so was not stored.") // A string always encodes.
	} else if a.Pillar {
		a.Value, _ = Pack("This answer was pillar, and so was not stored.")
	}
	a.Compressed = a.Compressed && !a.Unmasked && !a.Pillar
	a.Unmasked, a.Pillar = false, false
	return a
}
