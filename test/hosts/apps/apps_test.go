//go:build hosts && linux

package apps

import (
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

func TestApplications(t *testing.T) {
	h := debian.Boot(t, debian.Image{Installed: []string{
		"git", "python3-pip", "python3-venv", "virtualenv", "npm", "ruby", "postgresql", "mariadb-server", "apache2", "locales",
	}})
	h.Sh("true")
}
