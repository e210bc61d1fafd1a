package mastercmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/doctor"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/trust"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
)

// Doctor checks that minions can reach a master, and that they have. It gives up root, so it comes last.
func Doctor() doctor.Role {
	return doctor.Role{Name: "master", Load: func(c *urfave.Context) (*config.Common, func(*doctor.Report), error) {
		cfg, err := cli.LoadMaster(c)
		if err != nil {
			return nil, nil, err
		}
		return &cfg.Common, func(r *doctor.Report) { checkup{r, cfg}.all(c.Context) }, nil
	}}
}

type checkup struct {
	*doctor.Report
	cfg *config.Master
}

func (c checkup) all(ctx context.Context) {
	if c.cfg.OperatorFile == "" { // Else these are an operator's settings, for a master elsewhere.
		if !c.Permissions(&c.cfg.Common) {
			return
		}
		c.trees()
	}
	c.clock()
	c.peers(ctx)
	var master *client.Client
	if c.cfg.External() {
		master = c.connectThroughServers(ctx)
	} else if c.name(ctx) {
		master = c.connect(ctx)
	}
	if master == nil {
		return
	}
	defer master.Close()
	if err := errors.Join(c.keys(ctx, master), c.minions(ctx, master)); err != nil {
		c.Problem("minions", "cannot list them: %v", err).Do("An operator needs the runners key.show and manage.status for this. Otherwise, see the master's log.")
	}
}

func (c checkup) trees() {
	paths := slices.Clone(c.cfg.Files)
	for _, root := range slices.Concat(c.cfg.FileRoots, c.cfg.PillarRoots) {
		paths = append(paths, root.Folders...)
		for _, folder := range root.Folders {
			if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
				c.Warning("trees", "%s does not exist, and so counts as empty", folder).Do("If it is to hold states or pillar, make it, or correct file_roots or pillar_roots.")
			}
		}
	}
	for _, path := range paths {
		if err := doctor.TryReading(path); err != nil {
			c.Problem("permissions", "as %s: %v", doctor.Account(), err).
				Do("Let the master read it, as with: chgrp -R %s %s && chmod -R g+rX %[2]s", doctor.Account(), path)
		}
	}
}

// clock compares with the only other time that a master has: when its CA was made.
func (c checkup) clock() {
	operator, err := pki.ReadKey(c.cfg.OperatorPath(), 2)
	if err != nil {
		return // connect reports it.
	}
	ca, now := operator.Certificates[1], time.Now().UTC()
	if now.After(ca.NotBefore) && now.Before(ca.NotAfter) {
		c.OK("clock", "within the CA's dates")
		return
	}
	c.Problem("clock", "it says %s, and the CA is valid from %s to %s, so every certificate is refused",
		now.Format(time.DateOnly), ca.NotBefore.Format(time.DateOnly), ca.NotAfter.Format(time.DateOnly)).
		Do("Set the clock: %s\n   If it is right, stop the master, run `natron key rotate-ca`, and start it.", doctor.ClockCommand())
}

// name checks the address that the master listens on, and the one that a join token would give.
func (c checkup) name(ctx context.Context) bool {
	name, everywhere := c.cfg.Interface, net.ParseIP(c.cfg.Interface).IsUnspecified()
	if everywhere {
		name, _ = os.Hostname() // An empty one does not resolve.
	}
	found, err := doctor.Resolve(ctx, name)
	switch {
	case err != nil && everywhere:
		c.Warning("name", "this host's name, %s, does not resolve here", name).Do("Make tokens with `natron key token --master ADDRESS`.")
	case err != nil:
		c.Problem("name", "the interface %s does not resolve: %v", name, err).Do("Set `interface` to an address of this host, or leave it unset.")
		return false
	case !everywhere && net.ParseIP(strings.Split(found, ",")[0]).IsLoopback():
		c.Warning("name", "the interface is %s, which no other host can reach", name).Do("For minions elsewhere, leave `interface` unset.")
	default:
		c.OK("name", "join tokens send minions to %s, which is %s here", name, found)
	}
	return true
}

func (c checkup) peers(ctx context.Context) {
	for _, peer := range c.cfg.ClusterPeers {
		if err := doctor.Knock(ctx, peer); err != nil {
			c.Problem("cluster", "cannot connect to the master at %s: %v", peer, err).
				Do("Start it, and let TCP through to that port. No master answers unless most of them reach one another.")
		}
	}
}

func (c checkup) connect(ctx context.Context) *client.Client {
	address := c.cfg.LocalAddress()
	if err := doctor.Knock(ctx, address); err != nil {
		c.Problem("port", "nothing answers at %s: %v", address, err).
			Do("Start the master: %s\n   If it stops again, `natron master -c %s` in a terminal says why.", c.StartCommand(), c.cfg.Dir)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, doctor.Patience)
	defer cancel()
	master, err := client.Dial(ctx, c.cfg)
	switch {
	case err == nil:
		c.OK("port", "the master answers on TCP port %d, the only one that minions need", c.cfg.RetPort)
	case errors.Is(err, pki.ErrWrongMaster):
		c.Problem("CA", "%v", err).Do("Another master has that port, or this one was started with another pki_dir. Stop it, or change ret_port.")
	case errors.Is(err, transport.ErrRefused):
		c.Problem("key", "the master refuses %s", c.cfg.OperatorPath()).Do("Check the clock. An operator who was removed needs `natron operator add` again.")
	case c.cfg.Clustered():
		c.Problem("cluster", "%v", err).Do("It has no leader, or another program has the port. `natron cluster status` on another master tells which.")
	default:
		c.Problem("port", "what listens at %s does not answer as this master: %v", address, err).
			Do("Salt's master uses port 4506 too. Stop that program, or set another ret_port, and start the master.")
	}
	return master
}

func (c checkup) connectThroughServers(ctx context.Context) *client.Client {
	for _, address := range c.cfg.NATSServers {
		if err := doctor.Knock(ctx, address); err != nil {
			c.Problem("port", "nothing answers at %s: %v", address, err).Do("Start that NATS server, or take it out of nats_servers.")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, doctor.Patience)
	defer cancel()
	master, err := client.Dial(ctx, c.cfg)
	switch {
	case err == nil:
		c.OK("port", "a master answers through %s", c.cfg.LocalAddress())
	case errors.Is(err, pki.ErrWrongMaster):
		c.Problem("CA", "%v", err).Do("Give the NATS servers the files that `natron nats-config` writes, and reload them.")
	default:
		c.Problem("port", "no master answers through the NATS servers: %v", err).
			Do("Start the master: %s\n   If it stops again, `natron master -c %s` in a terminal says why.", c.StartCommand(), c.cfg.Dir)
	}
	return master
}

func (c checkup) keys(ctx context.Context, master *client.Client) error {
	answer, err := ask(ctx, master, "key.show")
	if err != nil {
		return err
	}
	listing, err := trust.ReadAnswer[trust.Listing](answer)
	if err != nil {
		return err
	}
	ids := map[keys.State][]string{}
	for _, key := range listing.Keys {
		ids[key.State] = append(ids[key.State], key.ID)
	}
	c.OK("CA", "%s", listing.CA.Fingerprint)
	if pending := ids[keys.Pending]; pending != nil {
		c.Problem("key", "pending: %s", some(pending)).Do("See `natron key show`, then: natron key accept NAME")
	}
	if denied := ids[keys.Denied]; denied != nil {
		c.Problem("key", "denied, as another key has the name: %s", some(denied)).
			Do("If the host was reinstalled: natron key accept NAME --only denied\n   If not: natron key delete NAME --only denied")
	}
	return nil
}

func (c checkup) minions(ctx context.Context, master *client.Client) error {
	up, down, err := presence(ctx, master)
	switch {
	case err != nil:
	case len(down) > 0:
		c.Problem("minions", "%d up; down: %s", len(up), some(down)).Do("Run `natron-minion doctor` there. For a host that is gone: natron key delete NAME")
	case len(up) == 0:
		c.Warning("minions", "none has been accepted").Do("`natron key token` makes the line that a new minion needs.")
	default:
		c.OK("minions", "%d up, none down", len(up))
	}
	return err
}

func some(ids []string) string {
	const shown = 5
	if len(ids) <= shown {
		return strings.Join(ids, ", ")
	}
	return strings.Join(ids[:shown], ", ") + " and " + strconv.Itoa(len(ids)-shown) + " more"
}

func ask(ctx context.Context, master *client.Client, runner string) (value.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, doctor.Patience)
	defer cancel()
	answer, err := master.Answer(ctx, call.Request{Function: runner})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", runner, err)
	}
	return answer, nil
}

// presence lists the accepted minions.
func presence(ctx context.Context, master *client.Client) (up, down []string, err error) {
	answer, err := ask(ctx, master, "manage.status")
	if err != nil {
		return nil, nil, err
	}
	status, err := trust.ReadAnswer[struct{ Up, Down []string }](answer)
	return status.Up, status.Down, err
}
