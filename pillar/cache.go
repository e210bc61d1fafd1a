package pillar

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

const (
	generationBytes = 64 << 20 // An estimate of memory. The cache holds two generations.
	maxRecipes      = 32       // For each file.
	largeFile       = 64 << 10
)

// Cache keeps rendered pillar files by the inputs that they really read: files, and single
// grains, trusted facts and options. Every use asks for those inputs again, so it is never stale.
// The zero Cache is ready for concurrent use. It serves one configuration.
type Cache struct {
	lock       sync.Mutex
	young, old generation
	wholes     wholes
	rendering  sync.Map // From the identity of a file to a channel that is closed when its render ends.
}

type generation struct {
	recipes map[string][]*recipe // By the identity of a file, newest first.
	results map[resultKey]result
	bytes   int
}

// recipe is the inputs of one way through a template.
type recipe struct{ inputs []input }

type resultKey struct {
	recipe  *recipe
	answers [sha256.Size]byte
}

type result struct {
	data    value.Value
	secrets []value.Value // The values in data that are marked as secret.
	bytes   int
}

// recall finds what was computed for the same identity and the same inputs.
func (c *compiler) recall(ctx context.Context, identity string) (value.Value, bool) {
	for _, way := range c.Cache.recipes(identity) {
		if answers, ok := c.digest(ctx, way.inputs, nil); ok {
			if found, ok := c.Cache.get(identity, resultKey{way, answers}); ok {
				c.secrets = append(c.secrets, found.secrets...)
				c.Reads.add(way.inputs...)
				return found.data, true
			}
		}
	}
	return nil, false
}

// cachedFile is cached for what comes of one file. A large one that another host is rendering is waited for, once:
// after an edit, every host of a job would otherwise parse it at the same time, at dozens of times its size in memory.
func (c *compiler) cachedFile(ctx context.Context, identity string, large func() bool, compute func(*recorder) (value.Value, error)) (value.Value, error) {
	if data, found := c.recall(ctx, identity); found {
		return data, nil
	} else if c.Cache == nil {
		return c.compute(ctx, identity, compute)
	}
	own := make(chan struct{})
	other, underWay := c.Cache.rendering.LoadOrStore(identity, own)
	if !underWay {
		defer close(own)
		defer c.Cache.rendering.Delete(identity)
	} else if large() {
		select {
		case <-other.(chan struct{}):
			return c.cached(ctx, identity, compute)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return c.compute(ctx, identity, compute)
}

func isLarge(ctx context.Context, t tree.Tree, name string) func() bool {
	return func() bool {
		entry, err := t.Stat(ctx, name)
		return err == nil && entry.Size >= largeFile
	}
}

// cached returns what compute gave for the same identity and the same inputs, or else calls it.
func (c *compiler) cached(ctx context.Context, identity string, compute func(*recorder) (value.Value, error)) (value.Value, error) {
	if data, found := c.recall(ctx, identity); found {
		return data, nil
	}
	return c.compute(ctx, identity, compute)
}

func (c *compiler) compute(ctx context.Context, identity string, compute func(*recorder) (value.Value, error)) (value.Value, error) {
	r := &recorder{seen: map[input]string{}}
	data, err := compute(r)
	c.Reads.add(r.inputs...)
	secrets := markedIn(data)
	c.secrets = append(c.secrets, secrets...)
	if c.whole != nil && r.volatile {
		c.whole.volatile = true
	}
	if err != nil || c.Cache == nil || r.volatile {
		return data, err
	}
	answers, ok := c.digest(ctx, r.inputs, r.seen)
	put := func() {
		c.Cache.put(identity, r.inputs, answers, result{data, secrets, r.bytes + len(identity) + weigh(data, 0, generationBytes)})
	}
	if ok && c.whole != nil && slices.ContainsFunc(r.inputs, input.personal) {
		c.whole.personal = append(c.whole.personal, put)
	} else if ok {
		put()
	}
	return data, nil
}

// digest sums up the answers to inputs. Files answer from seen, if it is given.
func (c *compiler) digest(ctx context.Context, inputs []input, seen map[input]string) (sum [sha256.Size]byte, ok bool) {
	all := make([]byte, 0, 512)
	for _, in := range inputs {
		start := len(all)
		var err error
		if seen != nil && in.kind >= contentsInput {
			all = append(all, seen[in]...)
		} else if all, err = c.answer(ctx, all, in); err != nil {
			return sum, false
		}
		all = binary.BigEndian.AppendUint64(all, uint64(len(all)-start))
	}
	return sha256.Sum256(all), true
}

func (c *Cache) recipes(identity string) []*recipe {
	if c == nil {
		return nil
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.known(identity)
}

func (c *Cache) known(identity string) []*recipe {
	if recipes, ok := c.young.recipes[identity]; ok {
		return recipes
	}
	return c.old.recipes[identity]
}

func (c *Cache) get(identity string, key resultKey) (result, bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	found, ok := c.young.results[key]
	if !ok {
		if found, ok = c.old.results[key]; ok {
			c.keep(identity, c.known(identity), key, found)
		}
	}
	return found, ok
}

func (c *Cache) put(identity string, inputs []input, answers [sha256.Size]byte, r result) {
	c.lock.Lock()
	defer c.lock.Unlock()
	recipes := c.known(identity)
	i := slices.IndexFunc(recipes, func(way *recipe) bool { return slices.Equal(way.inputs, inputs) })
	if i < 0 {
		i, recipes = 0, append([]*recipe{{inputs}}, recipes[:min(len(recipes), maxRecipes-1)]...)
	}
	c.keep(identity, recipes, resultKey{recipes[i], answers}, r)
}

func (c *Cache) keep(identity string, recipes []*recipe, key resultKey, r result) {
	if c.young.results == nil || c.young.bytes > generationBytes {
		c.old, c.young = c.young, generation{recipes: map[string][]*recipe{}, results: map[resultKey]result{}}
	}
	c.young.recipes[identity], c.young.results[key] = recipes, r
	c.young.bytes += r.bytes
}

// weigh estimates the memory of a value with its origins. It stops at about limit.
func weigh(v value.Value, depth, limit int) int {
	const perValue = 96
	bytes := perValue
	if text, ok := v.(string); ok {
		return bytes + 2*len(text) // The rendered text is kept for error positions.
	}
	items, _ := value.Sequence(v)
	m, _ := v.(*value.Map)
	for i := 0; i < len(items)+m.Len() && bytes < limit && depth < value.MaxDepth; i++ {
		if m == nil {
			bytes += weigh(items[i], depth+1, limit-bytes)
		} else {
			bytes += perValue + weigh(m.Entries()[i].Value, depth+1, limit-bytes)
		}
	}
	return bytes
}
