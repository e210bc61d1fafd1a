package python

import (
	"crypto/sha512"
	"math/big"
	"math/bits"

	"github.com/natron-cm/natron/internal/value"
)

const twisterWords = 624

// Twister is MT19937, seeded as Python seeds it, so that a host keeps the numbers that Salt gave it.
type Twister struct {
	state [twisterWords]uint32
	next  int
}

// NewTwister takes a whole number, or else anything as its text.
func NewTwister(seed value.Value) *Twister {
	number := new(big.Int)
	switch seed := seed.(type) {
	case int:
		number.Abs(big.NewInt(int64(seed)))
	case *big.Int:
		number.Abs(seed)
	default:
		text := []byte(value.Str(seed))
		sum := sha512.Sum512(text)
		number.SetBytes(append(text, sum[:]...))
	}
	var key []uint32
	for ; number.Sign() > 0 || key == nil; number.Rsh(number, 32) {
		key = append(key, uint32(new(big.Int).And(number, big.NewInt(1<<32-1)).Uint64()))
	}
	t := &Twister{}
	t.state[0] = 19650218
	spread := func(i int) uint32 { return t.state[i-1] ^ t.state[i-1]>>30 }
	for i := 1; i < twisterWords; i++ {
		t.state[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	stir := func(factor, addend uint32) {
		t.state[i] = t.state[i] ^ spread(i)*factor + addend
		if i++; i == twisterWords {
			t.state[0], i = t.state[i-1], 1
		}
	}
	for n := range max(twisterWords, len(key)) {
		stir(1664525, key[n%len(key)]+uint32(n%len(key)))
	}
	for range twisterWords - 1 {
		stir(1566083941, -uint32(i))
	}
	t.state[0] = 1 << 31
	return t
}

func (t *Twister) word() uint32 {
	i := t.next
	t.next = (i + 1) % twisterWords
	y := t.state[i]&(1<<31) | t.state[t.next]&(1<<31-1)
	y = t.state[(i+397)%twisterWords] ^ y>>1 ^ y&1*0x9908b0df
	t.state[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Below draws as many bits as limit has, until they make a smaller number.
func (t *Twister) Below(limit int) int {
	for size := bits.Len(uint(limit)); ; {
		n := 0
		for have := 0; have < size; have += 32 {
			n |= int(t.word()>>max(32-(size-have), 0)) << have
		}
		if n < limit {
			return n
		}
	}
}

// Sample gives the places of count things picked among size, as random.sample picks them. count is at most size.
func (t *Twister) Sample(size, count int) []int {
	// Python draws in one of two ways, by whether a list of all or a set of those picked would take less memory.
	const smallSet = 21
	table := 0
	if count > 5 {
		for table = 1; table < 3*count; {
			table *= 4
		}
	}
	dense, picks := size <= smallSet+table, make([]int, 0, count)
	moved := map[int]int{} // What has taken the place of a thing that was picked.
	at := func(place int) int {
		if other, ok := moved[place]; ok {
			return other
		}
		return place
	}
	for len(picks) < count {
		if dense {
			left := size - len(picks)
			place := t.Below(left)
			picks = append(picks, at(place))
			moved[place] = at(left - 1)
		} else if place := t.Below(size); at(place) == place {
			picks, moved[place] = append(picks, place), -1
		}
	}
	return picks
}
