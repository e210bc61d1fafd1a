package wire

import (
	"fmt"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// Call is a call.Request.
type Call struct {
	Function string `cbor:"1,keyasint"`
	Args     Data   `cbor:"2,keyasint,omitempty"`
	Kwargs   Data   `cbor:"3,keyasint,omitempty"`
}

// PackCall encodes a request.
func PackCall(request call.Request) (c Call, err error) {
	c.Function = request.Function
	if len(request.Args) > 0 {
		c.Args, err = Pack(value.NewList(request.Args...))
	}
	if err == nil && request.Kwargs.Len() > 0 {
		c.Kwargs, err = Pack(request.Kwargs)
	}
	return c, err
}

// Request decodes the call.
func (c Call) Request() (call.Request, error) {
	packed, err := c.Args.Value()
	if err != nil {
		return call.Request{}, err
	}
	positional, ok := value.Sequence(packed)
	if !ok && packed != nil {
		return call.Request{}, fmt.Errorf("malformed message: a %s in place of a list", value.TypeName(packed))
	}
	named, err := c.Kwargs.Map()
	return call.Request{Function: c.Function, Args: positional, Kwargs: named}, err
}

// Answer is a call.Result.
type Answer struct {
	Value      Data  `cbor:"1,keyasint"`
	Retcode    int   `cbor:"2,keyasint,omitempty"`
	Unmasked   bool  `cbor:"3,keyasint,omitempty"` // It shows secrets: it is for the waiting operator, and must be stored nowhere.
	States     Tally `cbor:"4,keyasint,omitzero"`
	Pillar     bool  `cbor:"5,keyasint,omitempty"` // It is pillar, and so must not be stored either.
	Compressed bool  `cbor:"6,keyasint,omitempty"` // With S2. Read Value through Result.
}

// PackAnswer encodes a result. One that cannot travel becomes a failure that says why.
func PackAnswer(result call.Result) Answer {
	data, err := Pack(result.Value)
	if err != nil {
		return Failure(fmt.Errorf("the result cannot be sent: %w", err))
	}
	return Answer{Value: data, Retcode: result.Retcode, Unmasked: result.Unmasked, Pillar: result.Pillar}
}

// Failure is the answer of a job that could not run, or could not report.
func Failure(cause error) Answer {
	data, _ := Pack("ERROR: " + cause.Error()) // A string always encodes.
	return Answer{Value: data, Retcode: 1}
}

// Result decodes the answer.
func (a Answer) Result() (call.Result, error) {
	data, err := a.plain()
	if err != nil {
		return call.Result{}, err
	}
	v, err := data.Value()
	return call.Result{Value: v, Retcode: a.Retcode, Unmasked: a.Unmasked, Pillar: a.Pillar}, err
}
