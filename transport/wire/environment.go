package wire

import "github.com/natron-cm/natron/internal/call"

// Wishes are the environments that a minion or an operator asks for. The master has the last word.
type Wishes struct {
	Saltenv   string `cbor:"1,keyasint,omitempty"`
	Pillarenv string `cbor:"2,keyasint,omitempty"`
}

// WishesOf returns the environments that a call names.
func WishesOf(request call.Request) Wishes {
	return Wishes{Saltenv: request.Kwargs.Text("saltenv"), Pillarenv: request.Kwargs.Text("pillarenv")}
}

// Errand says what a request for pillar or files is for.
type Errand struct {
	Job    string `cbor:"1,keyasint,omitempty"`
	Wishes Wishes `cbor:"2,keyasint,omitzero"`
}

// Placement is a call.Placement.
type Placement struct {
	Environment string   `cbor:"1,keyasint,omitempty"`
	Classes     []string `cbor:"2,keyasint,omitempty"`
	Notice      string   `cbor:"3,keyasint,omitempty"`
}

// HoldRequest asks for what a job came without.
type HoldRequest struct {
	For    Errand `cbor:"1,keyasint"`
	Pillar bool   `cbor:"2,keyasint,omitempty"` // Whether to add the pillar, from the same answer of the classifier.
}

// Held is a snapshot, and the master's decision on which it rests.
type Held struct {
	Environments []Environment `cbor:"1,keyasint"`
	Placement    Placement     `cbor:"2,keyasint,omitzero"`
	Pillar       *Pillar       `cbor:"3,keyasint,omitempty"`
}
