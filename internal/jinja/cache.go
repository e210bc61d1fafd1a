package jinja

// Cache holds parsed templates by content. The zero Cache is ready for concurrent use.
type Cache struct{}
