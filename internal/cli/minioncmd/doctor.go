package minioncmd

import (
	"context"
	"errors"
	"net"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/doctor"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/render/serialize"
	"github.com/natron-cm/natron/minion"
	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/transport/enrolment"
	"github.com/natron-cm/natron/transport/pki"
)

// tolerableSkew is how far a minion's clock may be from its master's.
const tolerableSkew = time.Minute

// Doctor follows a minion's way to each of its masters.
func Doctor() doctor.Role {
	return doctor.Role{Name: "minion", Load: func(c *urfave.Context) (*config.Common, func(*doctor.Report), error) {
		cfg, err := cli.LoadMinion(c)
		if err != nil {
			return nil, nil, err
		}
		return &cfg.Common, func(r *doctor.Report) { checkup{Report: r, cfg: cfg}.all(c.Context) }, nil
	}}
}

type checkup struct {
	*doctor.Report
	cfg     *config.Minion
	inquiry *enrol.Inquiry
}

func (c checkup) all(ctx context.Context) {
	if !c.Permissions(&c.cfg.Common) {
		return
	}
	if c.cfg.MasterType == "disable" {
		c.OK("daemon", "none is needed, as master_type is disable")
		return
	}
	if minion.IsRunning(c.cfg) {
		c.OK("daemon", "running")
	} else {
		c.Problem("daemon", "no minion is running with these settings").
			Do("Start it: %s\n   If it stops again, `natron-minion -c %s` in a terminal says why.", c.StartCommand(), c.cfg.Dir)
	}
	var err error
	if c.inquiry, err = enrol.NewInquiry(c.cfg); err != nil {
		c.Problem("key", "%v", err).Do("Mend that setting. If a file is damaged, remove it, and the minion enrols again.")
		return
	}
	for _, address := range c.inquiry.Addresses() {
		if c.name(ctx, address) && c.port(ctx, address) {
			c.master(ctx, address)
		}
	}
}

func (c checkup) name(ctx context.Context, address string) bool {
	host, _, _ := net.SplitHostPort(address) // It was joined from the two.
	found, err := doctor.Resolve(ctx, host)
	if err != nil {
		c.Problem("name", "the master's name, %s, does not resolve: %v", host, err).
			Do("Set `master` or `join_token` in %s, or add the name to DNS or the hosts file.", c.cfg.Files[0])
	} else if found != host {
		c.OK("name", "%s is %s", host, found)
	}
	return err == nil
}

func (c checkup) port(ctx context.Context, address string) bool {
	err := doctor.Knock(ctx, address)
	if err != nil {
		c.Problem("port", "cannot connect to %s: %v", address, err).
			Do("Run `natron doctor` on the master. If all is well there, check that its ret_port is\n   this port, and that firewalls let TCP through to it.")
	}
	return err == nil
}

func (c checkup) master(ctx context.Context, address string) {
	ctx, cancel := context.WithTimeout(ctx, doctor.Patience)
	defer cancel()
	answer, err := c.inquiry.Ask(ctx, address)
	if errors.Is(err, pki.ErrWrongMaster) {
		c.Problem("CA", "at %s %v", address, err).
			Do("Compare with `natron key finger master.pub` on the master. If that is the right master, take a new\n"+
				"   master_finger or join_token from it, remove %s, and restart the minion.", c.cfg.CAFile())
		return
	} else if err != nil {
		c.Problem("port", "what listens at %s does not answer as a Natron master: %v", address, err).
			Do("Salt's master uses port 4506 too. Set master_port to the ret_port of Natron's.\n   A proxy in between must pass TLS through untouched. If it is one of a cluster, run `natron doctor` there.")
		return
	}
	c.OK("port", "a master answers at %s", address)
	if c.inquiry.Pinned() {
		c.OK("CA", "the master's is the one that this minion trusts")
	} else {
		c.Warning("CA", "this minion will trust the first master that it reaches").Do("To rule out a false one, set join_token or master_finger.")
	}
	if !answer.Time.IsZero() {
		c.clock(time.Since(answer.Time))
	}
	c.key(answer)
}

func (c checkup) clock(ahead time.Duration) {
	if ahead.Abs() <= tolerableSkew {
		c.OK("clock", "within a minute of the master's")
		return
	}
	direction := "ahead of"
	if ahead < 0 {
		direction = "behind"
	}
	c.Problem("clock", "this host's is %s %s the master's", ahead.Abs().Round(time.Second), direction).
		Do("Schedules, and the expiry of jobs and certificates, go by it. Set whichever is wrong; here: %s", doctor.ClockCommand())
}

func (c checkup) key(answer enrolment.Answer) {
	id, word := c.cfg.ID, serialize.ShellQuote(c.cfg.ID)
	finger, exists := c.inquiry.Key()
	switch {
	case answer.Status == enrolment.Accepted:
		c.OK("key", "%s is accepted", id)
	case answer.Status == enrolment.Pending && c.cfg.JoinToken != "":
		c.Problem("key", "%s is pending: its join token has expired, is used up or is for other names", id).
			Do("Give it a new token and restart it, or on the master: natron key accept %s", word)
	case answer.Status == enrolment.Pending:
		c.Problem("key", "%s is pending, with the fingerprint\n%s", id, finger).Do("On the master: natron key accept %s", word)
	case answer.Status == enrolment.Rejected:
		c.Problem("key", "%s is rejected", id).Do("To let it in, on the master: natron key accept %s --include-rejected", word)
	case answer.Status == enrolment.Denied:
		c.Problem("key", "the master has another key for %s", id).
			Do("If this host replaces that one, on the master: natron key accept %s --only denied\n   If not, give this one another `id`.", word)
	case answer.Status == enrolment.Refused:
		c.Problem("key", "the master refuses to answer: %s", answer.Reason).Do("See the master's log.")
	case exists:
		c.Problem("key", "the master does not have the key of %s", id).
			Do("A running minion offers it within seconds. If it does not, %s says why.", c.cfg.LogFile)
	default:
		c.Problem("key", "%s has no key yet", id).Do("The minion makes one when it first starts.")
	}
}
