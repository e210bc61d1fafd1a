// Package spool is a minion's record on disk of the jobs that it has begun, and of their results
// until the master has stored them. It is what keeps a job from running twice, and a result from being lost.
package spool

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/transport/wire"
)

// Each job takes a numbered file, which later jobs use again: writing over a block that exists costs
// one cheap sync. The file holds a record that says "interrupted", and then perhaps one of the real result.
const (
	formatVersion = 1
	headerSize    = 9 // The version, the length and a checksum.
	blockSize     = 4096
	lockPoll      = 20 * time.Millisecond
)

// Spool is safe for concurrent use.
type Spool struct {
	// ID is new whenever the folder is, which tells the master that earlier jobs may have been forgotten.
	ID     string
	folder string
	lock   *flock.Flock

	mu    sync.Mutex
	free  []int
	count int
}

// Entry is one job's record.
type Entry struct {
	Result wire.Result // Of an entry that Open found.
	spool  *Spool
	number int
	file   *os.File
	size   int64
}

// Open takes the folder, once any earlier daemon has let go of it, and returns what that one left undelivered.
func Open(ctx context.Context, folder string, log *slog.Logger) (s *Spool, left []*Entry, err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, nil, err
	}
	s = &Spool{folder: folder, lock: flock.New(filepath.Join(folder, "lock"))}
	held, err := s.lock.TryLock()
	if err == nil && !held {
		log.Warn("another daemon is using this cachedir; waiting until it ends", "folder", folder)
		_, err = s.lock.TryLockContext(ctx, lockPoll)
	}
	if err == nil {
		err = s.identify()
	}
	if err == nil {
		left, err = s.recover()
	}
	if err != nil {
		s.Close()
		return nil, nil, fmt.Errorf("cannot open the spool in %s: %w", folder, err)
	}
	return s, left, nil
}

// Close lets go of the folder.
func (s *Spool) Close() { _ = s.lock.Unlock() } // Closing the file frees the lock in any case.

func (s *Spool) identify() error {
	path := filepath.Join(s.folder, "id")
	id, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(rand.Text())
		err = files.WriteAtomic(path, id, 0o600)
	}
	s.ID = string(id)
	return err
}

func (s *Spool) path(number int) string { return filepath.Join(s.folder, strconv.Itoa(number)) }

func (s *Spool) recover() (left []*Entry, err error) {
	names, err := os.ReadDir(s.folder)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		number, err := strconv.Atoi(name.Name())
		if err != nil {
			continue
		}
		s.count = max(s.count, number+1)
		data, err := os.ReadFile(s.path(number))
		if err != nil {
			return nil, err
		}
		if len(data) > 0 && data[0] > formatVersion {
			return nil, errors.New("it was written by a newer release of Natron")
		}
		begun, rest, ok := decode(data)
		if !ok {
			s.free = append(s.free, number)
			continue
		}
		e := &Entry{Result: begun, spool: s, number: number, size: int64(len(data))}
		if ended, _, ok := decode(rest); ok && ended.Job == begun.Job {
			e.Result = ended
		}
		if e.file, err = os.OpenFile(s.path(number), os.O_WRONLY, 0); err != nil {
			return nil, err
		}
		left = append(left, e)
	}
	return left, nil
}

// decode reports false for a blank, and for a record that a crash has torn.
func decode(data []byte) (result wire.Result, rest []byte, ok bool) {
	if len(data) < headerSize || data[0] != formatVersion {
		return result, nil, false
	}
	size, sum, body := binary.BigEndian.Uint32(data[1:]), binary.BigEndian.Uint32(data[5:]), data[headerSize:]
	if uint64(size) > uint64(len(body)) || crc32.ChecksumIEEE(body[:size]) != sum {
		return result, nil, false
	}
	result, err := wire.Unmarshal[wire.Result](body[:size])
	return result, body[size:], err == nil
}

// Begin records for good that a job is about to run.
func (s *Spool) Begin(job string) (*Entry, error) {
	e := &Entry{spool: s, number: s.take()}
	var err error
	if e.file, err = os.OpenFile(s.path(e.number), os.O_WRONLY, 0); errors.Is(err, fs.ErrNotExist) {
		if err = files.WriteAtomic(s.path(e.number), make([]byte, blockSize), 0o600); err == nil {
			e.file, err = os.OpenFile(s.path(e.number), os.O_WRONLY, 0)
		}
	}
	if err != nil {
		s.give(e.number)
		return nil, err
	}
	if err = e.Write(wire.Result{Job: job, Instead: wire.Interrupted, Reason: "its daemon died in the middle of the job"}); err == nil {
		err = e.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, e.Release())
	}
	return e, nil
}

func (s *Spool) take() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.free) - 1; last >= 0 {
		number := s.free[last]
		s.free = s.free[:last]
		return number
	}
	s.count++
	return s.count - 1
}

func (s *Spool) give(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, number)
}

// Write adds the job's result. It then outlives the process, and after Sync a power cut too.
func (e *Entry) Write(result wire.Result) error {
	result.Answer = result.Answer.Storable()
	body, err := wire.Marshal(result)
	if err != nil {
		return err
	}
	record := binary.BigEndian.AppendUint32([]byte{formatVersion}, uint32(len(body)))
	record = append(binary.BigEndian.AppendUint32(record, crc32.ChecksumIEEE(body)), body...)
	_, err = e.file.WriteAt(record, e.size)
	e.size += int64(len(record))
	return err
}

// Sync waits until what was written is on the disk.
func (e *Entry) Sync() error { return syncData(e.file) }

// Release forgets the job. It needs no sync: a result that comes back to life is delivered again, and dropped.
func (e *Entry) Release() error {
	_, err := e.file.WriteAt(make([]byte, blockSize), 0)
	if err == nil && e.size > blockSize {
		err = e.file.Truncate(blockSize)
	}
	defer e.spool.give(e.number)
	return errors.Join(err, e.file.Close())
}
