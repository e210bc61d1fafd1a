package filters

import (
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

func randomFilters() table {
	return table{
		"random_str":     observing(unary(randomText)),
		"random_hash":    observing(randomHash),
		"rand_str":       observing(randomHash),
		"gen_mac":        observing(total(randomMAC)),
		"random_sample":  sample,
		"random_shuffle": shuffle,
	}
}

func randomBytes(count int) []byte {
	data := make([]byte, count)
	rand.Read(data)
	return data
}

func randomText(size int) (string, error) {
	if size < 0 || size > maxItems {
		return "", fmt.Errorf("the size must be from 0 to %d", maxItems)
	}
	return base64.StdEncoding.EncodeToString(randomBytes(size))[:size], nil
}

func randomMAC(prefix string) string {
	data := randomBytes(3)
	return fmt.Sprintf("%s:%02X:%02X:%02X", prefix, data[0], data[1], data[2])
}

// randomHash is the digest of a random number up to size.
func randomHash(c *jinja.Call) (value.Value, error) {
	size, algorithm := 0, "md5"
	if err := c.Unpack("size", &size, "hash_type?", &algorithm); err != nil {
		return nil, err
	}
	if size < 0 {
		return nil, errors.New("the size is negative")
	}
	number, err := rand.Int(rand.Reader, new(big.Int).SetUint64(uint64(size)+1))
	if err != nil {
		return nil, err
	}
	return invoke(c, "hashutil.digest", number.String(), algorithm)
}

func sample(c *jinja.Call) (value.Value, error) {
	var items []value.Value
	var size int
	var seed value.Value
	if err := c.Unpack("value", &items, "size", &size, "seed?", &seed); err != nil {
		return nil, err
	}
	if size < 0 || size > len(items) {
		return nil, fmt.Errorf("cannot take %d of %d items", size, len(items))
	}
	return value.NewList(pick(c, items, size, seed)...), nil
}

func shuffle(c *jinja.Call) (value.Value, error) {
	var items []value.Value
	var seed value.Value
	err := c.Unpack("value", &items, "seed?", &seed)
	return value.NewList(pick(c, items, len(items), seed)...), err
}

// pick gives for a seed what Salt does, so that a host's files stay as they are. Salt seeds Python with its SHA-512, in hexadecimal.
func pick(c *jinja.Call, items []value.Value, count int, seed value.Value) []value.Value {
	if seed == nil {
		ScopeOf(c).Observe()
		seed = rand.Text()
	}
	picked := make([]value.Value, count)
	for i, place := range python.NewTwister(fmt.Sprintf("%x", sha512.Sum512([]byte(value.Str(seed))))).Sample(len(items), count) {
		picked[i] = items[place]
	}
	return picked
}
