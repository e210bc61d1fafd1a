package python

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"

	"github.com/natron-cm/natron/internal/host/command"
)

//go:embed survey.py
var surveyor string

// NeedKind says what a Need's Text is.
type NeedKind string

// The kinds of Need.
const (
	Syntax   NeedKind = "syntax"  // Why the source cannot be read.
	SaltName NeedKind = "salt"    // A dotted name of Salt's that it imports or uses.
	Library  NeedKind = "library" // A module that it cannot do without, and that the interpreter lacks.
)

// Need is something that one line of a source depends on.
type Need struct {
	Source int      `json:"source"` // Its index.
	Line   int      `json:"line"`
	Kind   NeedKind `json:"kind"`
	Text   string   `json:"text"`
}

// Survey has an interpreter parse sources. It runs none of them.
func Survey(ctx context.Context, interpreter string, sources []string) (needs []Need, err error) {
	input, err := json.Marshal(sources)
	if err != nil {
		return nil, err
	}
	// With -I, no module is taken from the working folder, which may be the tree.
	result, err := command.System{}.Run(ctx, command.Spec{Argv: []string{interpreter, "-I", "-c", surveyor}, Stdin: bytes.NewReader(input)})
	if err != nil {
		return nil, err
	} else if err := result.Err(); err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(result.Stdout), &needs)
	return needs, err
}
