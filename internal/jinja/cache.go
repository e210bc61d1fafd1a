package jinja

import (
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/jinja/syntax"
)

// A generation of the cache holds this much source text. Trees take some ten times as much memory.
const (
	generationBytes = 4 << 20
	entryOverhead   = 256
)

// Cache holds parsed templates by content. The zero Cache is ready for concurrent use.
// It is bounded: when the recent generation is full, what has not been used since the last such time is dropped.
type Cache struct {
	mutex         sync.Mutex
	recent, older map[cacheKey]*parsed
	recentBytes   int
}

type cacheKey struct {
	text    string
	options Options
}

type parsed struct {
	tags     []syntax.Tag
	once     sync.Once
	template *syntax.Template
	problem  *syntax.Mistake
}

func (c *Cache) parse(text string, options Options, tags []syntax.Tag) (*syntax.Template, *syntax.Mistake) {
	if c == nil {
		return syntax.Parse(text, options, tags)
	}
	entry := c.entry(cacheKey{text, options}, tags)
	entry.once.Do(func() { entry.template, entry.problem = syntax.Parse(text, options, tags) })
	return entry.template, entry.problem
}

func (c *Cache) entry(key cacheKey, tags []syntax.Tag) *parsed {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	entry := c.recent[key]
	if entry != nil && slices.Equal(entry.tags, tags) {
		return entry
	}
	if entry = c.older[key]; entry == nil || !slices.Equal(entry.tags, tags) {
		entry = &parsed{tags: slices.Clone(tags)}
	}
	if c.recent == nil || c.recentBytes > generationBytes {
		c.older, c.recent, c.recentBytes = c.recent, map[cacheKey]*parsed{}, 0
	}
	c.recent[key] = entry
	c.recentBytes += len(key.text) + entryOverhead
	return entry
}
