package hashutil

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
)

func TestFunctions(t *testing.T) {
	const fox = "The quick brown fox jumps over the lazy dog"
	s, path := calltest.New(t, nil, Functions()), filepath.Join(t.TempDir(), "decoded")
	for _, c := range []struct {
		function  string
		arguments []value.Value
		want      value.Value
	}{
		{"md5_digest", []value.Value{fox}, "9e107d9d372bb6826bd81d3542a419d6"},
		{"sha256_digest", []value.Value{fox}, "d7a8fbb307d7809469ca9abcb0082e4f8d5651e46d3cdb762d02d0bf37c9e592"},
		{"github_signature", []value.Value{fox, "key", "sha1=de7c9b85b8b78aa6bc8a7a36f70a90701c9db4d9"}, true},
		{"github_signature", []value.Value{fox, "other", "sha1=de7c9b85b8b78aa6bc8a7a36f70a90701c9db4d9"}, false},
		{"hmac_signature", []value.Value{fox, "key", "97yD9DBThCSxMpjmqm+xQ+9NWaFJRhdZl0edvC0aPNg="}, true},
		{"base64_encodestring", []value.Value{strings.Repeat("\x00", 60)}, strings.Repeat("A", 76) + "\nAAAA\n"},
		{"base64_decodestring", []value.Value{"/w\n==\n"}, value.Bytes("\xff")},
		{"base64_b64decode", []value.Value{"a!"}, "ERROR: the text is not base64: illegal base64 data at input byte 1"},
		{"base64_decodefile", []value.Value{"YQ==", path}, true},
		{"base64_encodefile", []value.Value{path}, "YQ==\n"},
		{"digest_file", []value.Value{path}, "0cc175b9c0f1b6a831c399e269772661"},
	} {
		if got := s.Execute(t.Context(), call.Request{Function: "hashutil." + c.function, Args: c.arguments}); got.Value != c.want {
			t.Errorf("%s gives %v, want %v", c.function, got.Value, c.want)
		}
	}
}
