package wire

// What a minion asks of the master, about events and the mine.
const (
	SendEvent  Verb[Sent, Empty]       = "event"    // Send an event.
	GetDuties  Verb[Empty, Pillar]     = "duties"   // Get the keys of the sender's pillar that say what its daemon does by itself.
	ChangeMine Verb[MineChange, Empty] = "mine-set" // Change the sender's part of the mine.
	ReadMine   Verb[MineQuery, Data]   = "mine-get" // Read the mine.
)

// ReadEvents is an operator's request for the next events.
const ReadEvents Verb[Listen, Heard] = "events"

// Trimmed takes the place of a value that would make an event too large, as in Salt.
const Trimmed = "VALUE_TRIMMED"

// SentKind says which of a minion's tags an event gets.
type SentKind int

// The kinds. For all but Custom, the master makes the tag.
const (
	Custom    SentKind = iota // From event.send.
	Started                   // The daemon has started.
	Beacon                    // Tag is what follows salt/beacon/ID/.
	Scheduled                 // A job that the minion started by itself has ended.
)

// Sent is an event from a minion.
type Sent struct {
	Kind   SentKind `cbor:"1,keyasint,omitempty"`
	Tag    string   `cbor:"2,keyasint,omitempty"`
	Data   Data     `cbor:"3,keyasint,omitempty"`
	Nonce  uint64   `cbor:"4,keyasint"`          // Tells a request that is made again from a new event.
	States Tally    `cbor:"5,keyasint,omitzero"` // Of a Scheduled state run.
}

// Listen asks for events. The first has no Stream, and is answered at once with one.
type Listen struct {
	Pattern string `cbor:"1,keyasint,omitempty"`
	Stream  string `cbor:"2,keyasint,omitempty"`
}

// Heard is the events since the last Listen.
type Heard struct {
	Stream string   `cbor:"1,keyasint"`
	Events []Tagged `cbor:"2,keyasint,omitempty"`
	Missed int      `cbor:"3,keyasint,omitempty"` // How many were dropped, as the listener was too slow.
}

// Tagged is one event.
type Tagged struct {
	Tag  string `cbor:"1,keyasint"`
	Data Data   `cbor:"2,keyasint"`
}

// MineChange is a call.MineChange.
type MineChange struct {
	Clear  bool        `cbor:"1,keyasint,omitempty"`
	Delete []string    `cbor:"2,keyasint,omitempty"`
	Set    []MineEntry `cbor:"3,keyasint,omitempty"`
}

// MineEntry is a call.MineEntry.
type MineEntry struct {
	Name        string `cbor:"1,keyasint"`
	Data        Data   `cbor:"2,keyasint"`
	Readers     string `cbor:"3,keyasint,omitempty"`
	ReadersKind string `cbor:"4,keyasint,omitempty"`
}

// MineQuery is a call.MineQuery.
type MineQuery struct {
	Target    string   `cbor:"1,keyasint"`
	Kind      string   `cbor:"2,keyasint,omitempty"`
	Functions []string `cbor:"3,keyasint"`
}
