// Package packages tests what `make dist` builds, on fresh booted Debian hosts. `make test-hosts` runs it, as root.
package packages
