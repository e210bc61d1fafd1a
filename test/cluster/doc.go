// Package cluster tests several masters as real processes, each in a network namespace of its own,
// while they are killed, frozen and cut off. It needs root; `make test-cluster` runs it.
package cluster
