package saltyaml

import (
	"os"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
)

// LoadFile reads a file that a person wrote. It also returns the source, to place later errors in.
func LoadFile(path string) (value.Value, *diag.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	text, err := textfile.Clean(path, data)
	if err != nil {
		return nil, nil, err
	}
	file := &diag.File{Name: path, Path: path, Text: text}
	document, err := Load(text, file)
	return document, file, err
}
