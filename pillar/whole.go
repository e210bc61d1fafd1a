package pillar

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

const (
	wholesBytes = 256 << 20
	// maxWholes is for each host, which has more than one while grains wait for approval or jobs name environments.
	maxWholes = 4
)

// whole is a host's finished pillar. As compressed bytes it takes a fortieth of the memory of
// its rendered files, and gives the collector nothing to follow.
type whole struct {
	request    [sha256.Size]byte // Sums up all that it was made from, but for files.
	files      [2]consulted      // Of Trees and of External.
	reads      []input           // For Reads, if the request had one.
	compressed []byte
}

type consulted struct {
	inputs  []input
	answers [sha256.Size]byte
}

func (r Request) sum(grains, trusted *value.Map) ([sha256.Size]byte, error) {
	described, err := value.AppendEncoded(make([]byte, 0, 4<<10), value.NewList(
		r.Pillarenv, r.Saltenv, r.PinID, r.External != nil, r.Reads != nil, r.Classifier.Clone(), r.Override.Clone(), grains, trusted.Clone()))
	return sha256.Sum256(described), err
}

// Recall returns what Encoded gave for a host, if all that it was made from is as it was.
func Recall(ctx context.Context, id string, grains, trusted *value.Map, request Request) (encoded []byte, ok bool) {
	sum, err := request.sum(grains, trusted)
	kept := request.Cache.wholes.get(id, sum)
	if err != nil || kept == nil || !kept.holds(ctx, [2]tree.Environments{request.Trees, request.External}) {
		return nil, false
	}
	request.Reads.add(kept.reads...)
	encoded, err = s2.Decode(nil, kept.compressed)
	return encoded, err == nil
}

// Encoded is Compile for a request with a Cache. It gives the pillar as value.Encode does, and keeps that for Recall.
func Encoded(ctx context.Context, s *call.Scope, request Request) ([]byte, error) {
	sum, err := request.sum(s.Grains, s.Trusted)
	if err != nil {
		return nil, err
	}
	w, sources := &whole{request: sum}, [2]tree.Environments{request.Trees, request.External}
	c := &compiler{Request: request, scope: s, whole: &attempt{}}
	recorders := [2]*recorder{{seen: map[input]string{}}, {seen: map[input]string{}}}
	if c.Trees = (recordedTrees{c.Trees, recorders[0]}); c.External != nil {
		c.External = recordedTrees{c.External, recorders[1]}
	}
	var encoded []byte
	data, err := c.compile(ctx)
	if err == nil {
		encoded, err = value.Encode(data)
	}
	keep := err == nil && !c.whole.volatile
	for i, r := range recorders {
		answers, ok := (&compiler{Request: Request{Trees: sources[i]}}).digest(ctx, r.inputs, r.seen)
		w.files[i], keep = consulted{slices.Clone(r.inputs), answers}, keep && ok && !r.volatile
	}
	if !keep {
		for _, put := range c.whole.personal {
			put()
		}
		return encoded, err
	}
	if request.Reads != nil {
		w.reads = slices.Collect(maps.Keys(request.Reads.inputs))
	}
	w.compressed = slices.Clone(s2.Encode(nil, encoded))
	request.Cache.wholes.put(s.Config.ID, w)
	return encoded, nil
}

// attempt is what a compile learns on its way to a whole.
type attempt struct {
	volatile bool
	// personal puts in the cache the renders that no other host could use. They are wanted only if the whole is not kept.
	personal []func()
}

// personal reports whether the answer differs for every host.
func (in input) personal() bool {
	return in.kind < contentsInput && (in.whole || in.name == "id" || in.name == "certname")
}

func (w *whole) holds(ctx context.Context, sources [2]tree.Environments) bool {
	for i, files := range w.files {
		if answers, ok := (&compiler{Request: Request{Trees: sources[i]}}).digest(ctx, files.inputs, nil); !ok || answers != files.answers {
			return false
		}
	}
	return true
}

func (w *whole) weight() int {
	const perWhole, perInput = 256, 64
	return perWhole + len(w.compressed) + perInput*(len(w.files[0].inputs)+len(w.files[1].inputs)+len(w.reads))
}

// wholes is safe for concurrent use.
type wholes struct {
	lock   sync.Mutex
	byHost map[string][]*whole // The newest is last.
	bytes  int
}

func (ws *wholes) get(host string, request [sha256.Size]byte) *whole {
	ws.lock.Lock()
	defer ws.lock.Unlock()
	for _, w := range ws.byHost[host] {
		if w.request == request {
			return w
		}
	}
	return nil
}

func (ws *wholes) put(host string, w *whole) {
	ws.lock.Lock()
	defer ws.lock.Unlock()
	if ws.byHost == nil {
		ws.byHost = map[string][]*whole{}
	}
	kept := slices.DeleteFunc(ws.take(host), func(old *whole) bool { return old.request == w.request })
	kept = append(slices.Delete(kept, 0, max(0, len(kept)+1-maxWholes)), w)
	ws.byHost[host], ws.bytes = kept, ws.bytes+weightOf(kept)
	// Hosts go at random. A job takes them in turn, so dropping the least recent would drop each just before its use.
	for other := range ws.byHost {
		if ws.bytes <= wholesBytes {
			break
		}
		ws.take(other)
	}
}

func (ws *wholes) take(host string) []*whole {
	kept := ws.byHost[host]
	delete(ws.byHost, host)
	ws.bytes -= weightOf(kept)
	return kept
}

func weightOf(kept []*whole) (bytes int) {
	for _, w := range kept {
		bytes += w.weight()
	}
	return bytes
}

// Forget drops a host's finished pillars.
func (c *Cache) Forget(host string) {
	c.wholes.lock.Lock()
	defer c.wholes.lock.Unlock()
	c.wholes.take(host)
}
