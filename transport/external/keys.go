package external

import (
	"crypto/ecdsa"
	"crypto/hkdf"
	"crypto/sha256"

	"github.com/nats-io/nkeys"

	"github.com/natron-cm/natron/transport/broker"
)

// account is one in the servers' configuration. The masters have a user in each.
type account string

const (
	fleet      = "NATRON_" + account(broker.Fleet)
	applicants = "NATRON_" + account(broker.Enrolment)

	store   account = "NATRON_STORE"
	callout account = "NATRON_AUTH"
	system  account = "SYS" // The servers' system account, whatever its name.
	lobby   account = "$G"  // Where a client is until it has been authenticated.
)

func accountOf(a broker.Account) account { return "NATRON_" + account(a) }

// ownAccounts are those that are Natron's alone.
func ownAccounts() []account { return []account{fleet, applicants, store, callout} }

type key struct {
	nkeys.KeyPair
	public string
}

// keys are the masters' secrets. The servers get only the public halves, and a master proves itself by signing a nonce.
type keys struct {
	issuer key // Signs the answers to callouts.
	users  map[account]key
}

func deriveKeys(clusterKey *ecdsa.PrivateKey) (keys, error) {
	secret, err := clusterKey.Bytes()
	k := keys{users: map[account]key{}}
	if err == nil {
		k.issuer, err = derive(secret, nkeys.PrefixByteAccount, "issuer")
	}
	for _, a := range append(ownAccounts(), system) {
		if err == nil {
			k.users[a], err = derive(secret, nkeys.PrefixByteUser, "user "+string(a))
		}
	}
	return k, err
}

func derive(secret []byte, kind nkeys.PrefixByte, purpose string) (k key, err error) {
	seed, err := hkdf.Key(sha256.New, secret, nil, "natron nats 1 "+purpose, 32)
	if err == nil {
		k.KeyPair, err = nkeys.FromRawSeed(kind, seed)
	}
	if err == nil {
		k.public, err = k.PublicKey()
	}
	return k, err
}
