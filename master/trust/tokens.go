package trust

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/transport/pki"
)

// CreateToken makes a join token: one line for a new minion's join_token setting.
type CreateToken struct {
	TTL    args.Text `arg:"ttl" default:"1h"`  // How long it lasts: seconds, or a time such as 30m, 12h or 7d.
	Uses   int       `arg:"uses" default:"1"`  // How many keys it admits.
	Match  string    `arg:"match" default:"*"` // A glob of the names that it admits.
	Facts  []string  `arg:"facts"`             // NAME=VALUE for each trusted fact of those minions. They get no others.
	Master string    `arg:"master"`            // HOST or HOST:PORT at which minions reach the master; by default its interface or host name. For a cluster, several with commas between them; by default cluster_peers too, or nats_servers.
}

// Run answers with the line.
func (r CreateToken) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	return withAuthority(ctx, func(a *Authority) (string, error) {
		ttl, err := args.ParseDuration(string(r.TTL))
		if err != nil {
			return "", err
		}
		if r.Uses < 1 {
			return "", errors.New("a token needs at least one use")
		}
		facts, err := parseFacts(r.Facts, a.service.Names)
		if err != nil {
			return "", err
		}
		line := pki.JoinToken{CA: a.service.CA.Fingerprint(), Secret: "unset"}
		if line.Address, err = a.everyAdvertised(r.Master); err != nil {
			return "", err
		}
		if parsed, err := pki.ParseJoinToken(line.String()); err != nil || parsed != line {
			return "", fmt.Errorf("%q is not a host and a port", line.Address)
		}
		line.Secret, err = a.service.Tokens.Create(keys.Token{Expires: time.Now().Add(ttl).UTC(), Uses: r.Uses, Match: r.Match, Facts: facts})
		return line.String(), err
	})
}

func parseFacts(pairs []string, names pki.Names) (pki.Facts, error) {
	facts := pki.Facts{}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("the fact %q is not NAME=VALUE", pair)
		}
		oid, err := names.OID(name)
		if err != nil {
			return nil, err
		}
		if _, repeated := facts[oid]; repeated {
			return nil, fmt.Errorf("the fact %s is given twice", name)
		}
		facts[oid] = text
	}
	_, err := facts.Extensions()
	return facts, err
}

// everyAdvertised takes it that a cluster's masters have the same ret_port.
func (a *Authority) everyAdvertised(given string) (string, error) {
	names := strings.Split(given, ",")
	if cfg := a.service.Config; cfg.External() {
		addresses, err := config.Addresses(strings.Split(cmp.Or(given, cfg.LocalAddress()), ","), config.NATSPort)
		return strings.Join(addresses, ","), err
	}
	for _, peer := range a.service.Config.ClusterPeers {
		if host, _, err := net.SplitHostPort(peer); err == nil && given == "" {
			names = append(names, host)
		}
	}
	var addresses []string
	for _, name := range names {
		address, err := a.advertised(strings.TrimSpace(name))
		if err != nil {
			return "", err
		} else if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return strings.Join(addresses, ","), nil
}

func (a *Authority) advertised(given string) (address string, err error) {
	if _, _, err := net.SplitHostPort(given); err == nil {
		return given, nil
	}
	cfg := a.service.Config
	name, port := strings.Trim(cmp.Or(given, cfg.Interface), "[]"), cfg.RetPort
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name, err = os.Hostname()
	}
	if a.term != nil {
		port = a.term.Addr().(*net.TCPAddr).Port
	}
	return net.JoinHostPort(name, strconv.Itoa(port)), err
}

// TokenInfo is a join token as operators see it.
type TokenInfo struct {
	Expires  time.Time         `json:"expires"`
	UsesLeft int               `json:"uses_left"`
	Match    string            `json:"match"`
	Facts    map[string]string `json:"facts,omitempty"`
}

// ListTokens lists the join tokens that can still be used, without their secrets.
type ListTokens struct{}

// Call answers with a TokenInfo for each token's id.
func (ListTokens) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	return withAuthority(ctx, func(a *Authority) (map[string]TokenInfo, error) {
		live := map[string]TokenInfo{}
		for _, token := range a.service.Tokens.Live() {
			live[token.ID()] = TokenInfo{token.Expires.Truncate(time.Second), token.Uses - token.Used, token.Match, a.named(token.Facts)}
		}
		return live, nil
	})
}

// RevokeToken ends a join token. Keys that it has admitted stay accepted.
type RevokeToken struct {
	ID string `arg:"id,required"` // As key.tokens lists it.
}

// Run answers True.
func (r RevokeToken) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	return withAuthority(ctx, func(a *Authority) (bool, error) { return true, a.service.Tokens.Revoke(r.ID) })
}
