package history

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport/wire"
)

// The key's record is its version, in one byte, and then the key.
const (
	keyVersion = 1
	keySize    = 32
)

// sealer holds the AES-256 key of secret arguments.
type sealer struct {
	store records.Store

	mu   sync.Mutex
	aead cipher.AEAD
}

func (s *sealer) cipher(create bool) (cipher.AEAD, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.aead != nil {
		return s.aead, nil
	}
	key, err := s.store.Read(records.JobsKey)
	if create && errors.Is(err, fs.ErrNotExist) {
		key = append([]byte{keyVersion}, make([]byte, keySize)...)
		rand.Read(key[1:])
		err = s.store.Write(records.JobsKey, key)
	}
	if err != nil {
		return nil, err
	}
	block, err := parseKey(key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.store.Where(records.JobsKey), err)
	}
	s.aead, err = cipher.NewGCMWithRandomNonce(block)
	return s.aead, err
}

func parseKey(record []byte) (cipher.Block, error) {
	if len(record) == 1+keySize && record[0] == keyVersion {
		return aes.NewCipher(record[1:])
	}
	if len(record) > 0 && record[0] > keyVersion {
		return nil, records.CheckFormat(int(record[0]), keyVersion)
	}
	return nil, errors.New("it is damaged; restore it, or remove it to give up the secret arguments of earlier jobs")
}

// Seal masks the secret arguments in a new job's call, and keeps the true call encrypted.
func (s *Store) Seal(job *Job, f call.Function) error {
	request, err := job.Asked.Call.Request()
	if err != nil || !Mask(request, f) {
		return err
	}
	aead, err := s.sealer.cipher(true)
	if err != nil {
		return fmt.Errorf("the job's secret arguments cannot be encrypted: %w", err)
	}
	plain, err := wire.Marshal(job.Asked.Call)
	if err != nil {
		return err
	}
	job.Sealed = aead.Seal(nil, nil, plain, []byte(job.ID))
	job.Asked.Call, err = wire.PackCall(request)
	return err
}

// Unseal returns a job's true call.
func (s *Store) Unseal(job *Job) (wire.Call, error) {
	if job.Sealed == nil {
		return job.Asked.Call, nil
	}
	aead, err := s.sealer.cipher(false)
	var plain []byte
	if err == nil {
		plain, err = aead.Open(nil, nil, job.Sealed, []byte(job.ID))
	}
	if err != nil {
		return wire.Call{}, fmt.Errorf("the secret arguments of job %s cannot be decrypted: %w", job.ID, err)
	}
	return wire.Unmarshal[wire.Call](plain)
}

// Mask replaces, in place, the arguments that a function tags as secret and, since it may pass
// arguments on or be unknown here, whatever has a name that suggests a secret.
func Mask(request call.Request, f call.Function) (found bool) {
	described := &args.Descriptor{}
	if f.Type != nil {
		described = args.Describe(f.Type)
	}
	for i, param := range described.Leading() {
		if i < len(request.Args) && (param.Secret || secret.SuggestsSecret(param.Name)) {
			request.Args[i], found = secret.Mask, true
		}
	}
	for _, entry := range slices.Clone(request.Kwargs.Entries()) {
		name := value.Str(entry.Key)
		param := described.Param(name)
		if param != nil && param.Secret || param == nil && slices.Contains([]string{"pillar", "env", "stdin"}, name) {
			request.Kwargs.Set(name, secret.Mask)
			found = true
		}
	}
	value.Walk(value.NewList(value.NewList(request.Args...), request.Kwargs), func(key, leaf value.Value, _ *value.Origin) value.Value {
		if _, flag := leaf.(bool); flag || leaf == nil || !secret.SuggestsSecret(key) {
			return leaf
		}
		found = true
		return secret.Mask
	})
	return found
}
