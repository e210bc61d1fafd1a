package hashutil

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// Encode returns text in base64, on one line.
type Encode struct{ Input }

// Call implements call.Query.
func (f Encode) Call(context.Context, *call.Scope) (value.Value, error) {
	return base64.StdEncoding.EncodeToString([]byte(f.Text)), nil
}

// EncodeLines returns text in base64, in lines of 76 characters.
type EncodeLines struct{ Input }

// Call implements call.Query.
func (f EncodeLines) Call(context.Context, *call.Scope) (value.Value, error) {
	return saltyaml.Base64Lines([]byte(f.Text)), nil
}

// EncodeFile returns a file in base64, in lines of 76 characters.
type EncodeFile struct {
	Path string `arg:"fname,required"` // The file.
}

// Call implements call.Query.
func (f EncodeFile) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	data, err := files.Read(s.Host, f.Path)
	return saltyaml.Base64Lines(data), err
}

func (in Input) decode() ([]byte, error) {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(in.Text), ""))
	if err != nil {
		return nil, fmt.Errorf("the text is not base64: %w", err)
	}
	return data, nil
}

// Decode reads base64. The result is text if it is UTF-8, and otherwise bytes.
type Decode struct{ Input }

// Call implements call.Query.
func (f Decode) Call(context.Context, *call.Scope) (value.Value, error) {
	data, err := f.decode()
	if !utf8.Valid(data) {
		return value.Bytes(data), err
	}
	return string(data), err
}

// DecodeFile reads base64, and writes the result to a file.
type DecodeFile struct {
	Input
	Path string `arg:"outfile,required"` // The file to write.
}

// Run implements call.Action.
func (f DecodeFile) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	data, err := f.decode()
	if err != nil {
		return nil, err
	}
	return true, files.Write(ctx, h, f.Path, files.Bytes(data), files.Attributes{})
}
