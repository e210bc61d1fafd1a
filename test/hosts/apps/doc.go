// Package apps tests the states that drive git, language package managers, databases and Apache, all on one booted host.
package apps
