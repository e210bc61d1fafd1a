package config

import "github.com/natron-cm/natron/internal/tree"

// Roots is a setting such as file_roots.
type Roots []tree.Root
