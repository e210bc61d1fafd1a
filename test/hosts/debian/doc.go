// Package debian boots throwaway Debian hosts for tests, and drives the real binaries inside them.
// It needs root, debootstrap, systemd-container and iproute2, and the build tag hosts.
//
// Images are built once, from the mirror in this machine's apt sources, and kept in
// the user's cache folder under natron-hosts. A booted host has no network but its own.
package debian
