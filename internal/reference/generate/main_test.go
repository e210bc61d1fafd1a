package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	const module = "../../.."
	files, err := generate(module)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(module, name)); err != nil || string(got) != want {
			t.Errorf("%s is out of date: run make generate", name)
		}
	}
}
