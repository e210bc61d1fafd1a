package wire

import (
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/natron-cm/natron/internal/call"
)

func TestALargeAnswerIsCompressedUnlessItCanHoldSecrets(t *testing.T) {
	text := strings.Repeat("a line of output\n", 1000)
	for _, given := range []call.Result{{Value: text}, {Value: text, Unmasked: true}, {Value: text, Pillar: true}} {
		answer := PackResult("cmd.run", given)
		got, err := answer.Result()
		if small := len(answer.Value) < len(text)/10; err != nil || got.Value != text || answer.Size() < len(text) || small == (given.Unmasked || given.Pillar) {
			t.Errorf("it takes %d bytes of %d: %v", len(answer.Value), answer.Size(), err)
		}
	}
}

func TestTheLimitOnAnAnswerIsOnItsTrueSize(t *testing.T) {
	bomb := Answer{Value: s2.Encode(nil, make([]byte, MaxResult+1)), Compressed: true}
	if _, err := bomb.Result(); err == nil || bomb.Bounded().Retcode == 0 {
		t.Errorf("%d bytes were let through in %d", bomb.Size(), len(bomb.Value))
	}
	if _, err := (Answer{Value: []byte("damaged"), Compressed: true}).Result(); err == nil {
		t.Error("a damaged answer was read")
	}
}
