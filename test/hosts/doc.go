// Package hosts tests the states that change a system, on booted Debian hosts that are thrown away.
// The tests need root and the build tag hosts: run make test-hosts. Package debian is their harness.
package hosts
