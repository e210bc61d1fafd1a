package accounts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host"
)

// maxAhead is the most keys that one getent is asked about.
const maxAhead = 128

// lookahead spares a dry run a getent for each new account, by ruling out many keys with one.
// It lives in the forecast: a real run may change the name service at any step, and so has none.
type lookahead struct {
	keys    []string
	places  map[string]int
	missing map[string]bool // For each key that has come up. One that is not known to be missing is asked about alone.
}

// Expect tells a dry run the names and ids that it is likely to look up, in order.
// They decide only how the name service is asked, and no answer.
func Expect(h host.Reader, users, groups []string) {
	forecastOf[User](h).ahead, forecastOf[Group](h).ahead = newLookahead(users), newLookahead(groups)
}

func newLookahead(keys []string) *lookahead {
	a := &lookahead{keys: keys, places: make(map[string]int, len(keys)), missing: map[string]bool{}}
	for place, key := range slices.Backward(keys) {
		a.places[key] = place
	}
	return a
}

// after guesses at the keys that follow one: those expected, or the next of a run of ids.
// It gives no more than have come up so far, so a small run makes few needless queries.
func (a *lookahead) after(key string) (keys []string) {
	count := min(len(a.missing), maxAhead-1)
	if place, expected := a.places[key]; expected {
		return a.keys[place+1 : min(place+1+count, len(a.keys))]
	}
	id, err := strconv.Atoi(key)
	if _, follows := a.missing[strconv.Itoa(id-1)]; err == nil && follows {
		for i := range count {
			keys = append(keys, strconv.Itoa(id+1+i))
		}
	}
	return keys
}

// ruledOut is true if a dry run knows that the name service lacks a key.
func (d database[E]) ruledOut(ctx context.Context, h host.Reader, key string) bool {
	var a *lookahead
	for layer := range forecastOf[E](h).layers {
		a = layer.ahead // The run's own is the lowest.
	}
	if a == nil || checkNames(key) != nil {
		return false
	}
	if missing, known := a.missing[key]; known {
		return missing
	}
	local, err := d.local(h)
	if err != nil {
		return false
	}
	keys := slices.DeleteFunc(append([]string{key}, a.after(key)...), func(key string) bool {
		_, known := a.missing[key]
		return known || checkNames(key) != nil || local.has(key)
	})
	missing := len(keys) > 1 && d.lacksAll(ctx, h, local, keys)
	for _, key := range keys {
		a.missing[key] = missing
	}
	return a.missing[key]
}

// lacksAll ends its question with id 0, whose answer shows that getent did not stop at the first key that it lacked.
// Of any other answer it cannot be told which key it is for, as a directory may spell a name otherwise.
func (d database[E]) lacksAll(ctx context.Context, h host.Reader, local *table[E], keys []string) bool {
	root, exists := local.numbered(0)
	if !exists {
		return false
	}
	name, _ := root.key()
	result, err := d.ask(ctx, h, append(slices.Clip(keys), "0")...)
	return err == nil && result.Code == noSuchKey && strings.HasPrefix(result.Stdout, name+":") && strings.Count(result.Stdout, "\n") == 1
}
