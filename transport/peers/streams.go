package peers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/internal/clock"
)

const tendInterval = 3 * time.Second

// Copies says of each server that keeps the lease or any of the named streams whether it has all that was stored.
func (p *Peer) Copies(ctx context.Context, streams []string) (map[string]bool, error) {
	copies := map[string]bool{}
	note := func(server string, current bool) {
		if was, seen := copies[server]; server != "" {
			copies[server] = current && (was || !seen)
		}
	}
	for _, name := range append([]string{leaseStream}, streams...) {
		info, err := p.info(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("the %s store: %w", name, err)
		}
		note(info.Cluster.Leader, true)
		for _, replica := range info.Cluster.Replicas {
			note(replica.Name, isCurrent(replica))
		}
	}
	return copies, nil
}

// isCurrent does not go by Current alone, which stays set for a while after a replica has fallen silent.
func isCurrent(replica *nats.PeerInfo) bool {
	return replica.Current && !replica.Offline && replica.Active < 3*time.Second
}

func (p *Peer) info(ctx context.Context, stream string) (*nats.StreamInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*askTimeout)
	defer cancel()
	info, err := p.js.StreamInfo(stream, nats.Context(ctx))
	if err == nil && info.Cluster == nil {
		info.Cluster = &nats.ClusterInfo{}
	}
	return info, err
}

// Tend has JetStream lead the lease and the named streams from the server that this master is connected to,
// for as long as the Term lasts. Writes then take one hop fewer, and no other server's loss needs an election.
// It also gives each as many copies as it should have, and tells trouble why it cannot, or nil.
func (t *Term) Tend(streams []string, trouble func(error)) {
	t.workers.Go(func() {
		for pause := time.Duration(0); clock.Sleep(t.ctx, pause) == nil; pause = tendInterval {
			var refusal error
			for _, name := range append([]string{leaseStream}, streams...) {
				refusal = cmp.Or(refusal, t.tend(name))
			}
			trouble(refusal)
		}
	})
}

// tend is done again soon, whatever fails. It returns only a failure to change the number of copies.
func (t *Term) tend(stream string) (refusal error) {
	p, here := t.peer, t.peer.backend.Conn.ConnectedServerName()
	info, err := p.info(t.ctx, stream)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(t.ctx, 2*askTimeout)
	defer cancel()
	resized := info.Config.Replicas != p.backend.Replicas
	if resized {
		info.Config.Replicas = p.backend.Replicas
		_, refusal = p.js.UpdateStream(&info.Config, nats.Context(ctx))
	}
	if (!resized || refusal != nil) && slices.ContainsFunc(info.Cluster.Replicas, func(r *nats.PeerInfo) bool { return r.Name == here && isCurrent(r) }) {
		_, _ = p.backend.Conn.RequestWithContext(ctx, "$JS.API.STREAM.LEADER.STEPDOWN."+stream, fmt.Appendf(nil, `{"placement":{"preferred":%q}}`, here))
	}
	return refusal
}
